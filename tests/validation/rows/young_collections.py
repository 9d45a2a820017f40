"""Young collections of Serial and CMS in heaps of twice and four times the minimum."""

from __future__ import annotations

import jvm
import probes
from scores import Scope, Score
from simulator import Simulator, runnable
from workloads import WORKLOADS

SLACK = 1
TOLERANCE = 0.05


def score(simulator: Simulator, scope: Scope) -> Score:
    result = Score(("Workload", "Collector", "Heap MiB", "Real young", "Predicted",
                    "Real full", "Predicted"))
    for workload, jdk in runnable(scope, WORKLOADS.values()):
        row = probes.Row(workload.name, jdk, "cms" if jdk == jvm.CMS_JDK else "serial")
        for real in probes.roomy_runs(row, probes.COUNTED_MULTIPLES):
            recording = simulator.recording(workload, jdk)
            counts = simulator.replay(recording, row.collector, real.heap_mib)["collections"]
            slack = max(SLACK, TOLERANCE * real.young_pauses)
            young = result.judge(abs(counts["young"] - real.young_pauses) <= slack,
                                 f"{row} in {real.heap_mib} MiB, {real.young_pauses} real",
                                 str(counts["young"]))
            result.add(workload.name, row.collector, real.heap_mib, real.young_pauses, young,
                       real.full_pauses, counts["full"])
    result.summary.append(
        f"{len(result.rows) - len(result.misses)} of {len(result.rows)} young counts are within "
        f"{SLACK} or {TOLERANCE:.0%}."
    )
    return result
