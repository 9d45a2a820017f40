"""Estimated against real time in pauses, at three times the minimum heap. It has no target."""

from __future__ import annotations

from statistics import median

import jvm
import probes
from scores import Scope, Score
from simulator import Simulator, runnable
from workloads import WORKLOADS


def score(simulator: Simulator, scope: Scope) -> Score:
    result = Score(("Workload", "Collector", "Heap MiB", "Real young + full", "Predicted",
                    "Real ms", "Estimated", "Ratio"))
    factors: dict[str, list[float]] = {collector: [] for collector in jvm.COLLECTOR_FLAGS}
    for workload, jdk in runnable(scope, WORKLOADS.values()):
        for collector in jvm.collectors_of(jdk):
            row = probes.Row(workload.name, jdk, collector)
            for real in probes.roomy_runs(row, [probes.TIMED_MULTIPLE]):
                # A pause or two says more about page faults than about the collector.
                if not real.pause_seconds or real.young_pauses + real.full_pauses < 3:
                    continue
                replay = simulator.replay(simulator.recording(workload, jdk), collector, real.heap_mib)
                counts, seconds = replay["collections"], replay["gc"]["pause_seconds"]
                ratio = seconds / real.pause_seconds
                factors[collector].append(max(ratio, 1 / ratio) if ratio else float("inf"))
                result.add(workload.name, collector, real.heap_mib,
                           f"{real.young_pauses} + {real.full_pauses}",
                           f"{counts['young']} + {counts['full']}",
                           round(1000 * real.pause_seconds), round(1000 * seconds), f"{ratio:.2f}")
    result.summary += [
        f"{collector}: off by a factor of {median(found):.2f} in the median, {max(found):.1f} at worst."
        for collector, found in factors.items() if found
    ]
    return result
