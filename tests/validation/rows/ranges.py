"""Whether the range that `minheap` gives for a recording holds the real minimum."""

from __future__ import annotations

from statistics import median

import jvm
import probes
from probes import Row
from scores import MIB, Scope, Score
from simulator import Simulator, runnable
from workloads import WORKLOADS

COVERAGE_TARGETS = {"normal": 0.95, "high": 0.9}  # By precision.
WIDTH_TARGET = 0.15


def score_precise(simulator: Simulator, scope: Scope) -> Score:
    return score(simulator, scope, "high")


def score(simulator: Simulator, scope: Scope, precision: str = "normal") -> Score:
    result = Score(("Workload", "JDK", *(f"{name}: real, range" for name in jvm.COLLECTORS)))
    real = probes.exact_minimum_heaps()
    hits, widths = [], []
    for workload, jdk in runnable(scope, WORKLOADS.values()):
        if jdk == jvm.CMS_JDK:
            continue
        cells = []
        answers = simulator.minimum_heaps(simulator.recording(workload, jdk, precision), jdk)
        for collector, answer in answers.items():
            real_mib = real.get(Row(workload.name, jdk, collector))
            if real_mib is None:
                cells.append("-")
                continue
            low, high = answer["low_bytes"] // MIB, answer["high_bytes"] // MIB
            hits.append(low <= real_mib <= high)
            widths.append((high - low) / real_mib)
            cell = f"{real_mib}, {low}-{high}"
            cells.append(cell if hits[-1] else f"**{cell}**")
        result.add(workload.name, jdk, *cells)
    if hits:
        coverage, target = sum(hits) / len(hits), COVERAGE_TARGETS[precision]
        result.conclude(
            coverage >= target,
            f"The range holds the real minimum in {sum(hits)} of {len(hits)} cases: "
            f"{coverage:.0%} (target {target:.0%}).",
        )
        result.conclude(
            median(widths) <= WIDTH_TARGET,
            f"Its median width is {median(widths):.1%} of the real minimum (target "
            f"{WIDTH_TARGET:.0%}), and the widest {max(widths):.1%}.",
        )
    return result
