"""A cache under Parallel, in heaps where the waste of promotion decides its fate."""

from __future__ import annotations

import jvm
import probes
from scores import Scope, Score
from simulator import Simulator, runnable
from workloads import BIG_CACHE

RUNS_FILE = probes.PROBES_FILE.with_name("tight-cache.tsv")


def score(simulator: Simulator, scope: Scope) -> Score:
    result = Score(("JDK", "Heap MiB", "Real", "Young + full", "Predicted", "Young + full"))
    jdks = {jdk for _, jdk in runnable(scope, [BIG_CACHE])}
    for real in (run for run in probes.load(RUNS_FILE) if run.jdk in jdks):
        replay = simulator.replay(simulator.recording(BIG_CACHE, real.jdk), real.collector, real.heap_mib)
        counts, is_right = replay["collections"], (replay["outcome"] == "ok") == (real.result == jvm.OK)
        result.add(real.jdk, real.heap_mib, real.result, f"{real.young_pauses} + {real.full_pauses}",
                   result.judge(is_right, f"JDK {real.jdk}, {real.heap_mib} MiB", replay["outcome"]),
                   f"{counts['young']} + {counts['full']}")
    result.summary.append(
        f"The outcome is right in {len(result.rows) - len(result.misses)} of {len(result.rows)} heaps.")
    return result
