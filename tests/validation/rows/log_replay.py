"""What the GC log of a run under Serial says about a smaller heap, and about the smallest."""

from __future__ import annotations

import re

import probes
import real_logs
from scores import MIB, Scope, Score, error, percent
from simulator import Simulator, policy

COUNT_TOLERANCE = 0.1
WIDTH_TARGET = 0.25
NEAR_PEAK = 0.9  # Of the workload's peak live set.

_LEFT_BY_FULL = re.compile(r"Pause Full .*->(\d+)M\(")


def is_full_near_peak(run: real_logs.LoggedRun) -> bool:
    left = map(int, _LEFT_BY_FULL.findall(run.text()))
    return max(left, default=0) + 1 >= NEAR_PEAK * run.workload.live_mib


def judge_count(simulator: Simulator, run: real_logs.LoggedRun, result: Score) -> tuple[object, ...]:
    """Young collections in half the logged heap: real, predicted."""
    row = probes.Row(run.workload.name, run.jdk, run.collector)
    real = probes.roomy_runs(row, [2])[0]
    answer = simulator.replay(run.path, run.collector, real.heap_mib)
    young = answer["collections"]["young"]
    share = error(young, real.young_pauses)
    is_met = abs(share) <= COUNT_TOLERANCE and answer["outcome"] == "ok"
    cell = f"{young} ({percent(share)})" if answer["outcome"] == "ok" else f"{young}, fails"
    return real.young_pauses, result.judge(is_met, f"{run.name} at half", cell)


def judge_range(simulator: Simulator, run: real_logs.LoggedRun, result: Score) -> tuple[object, ...]:
    """The minimum heap: real, predicted, its range, and how wide that is."""
    real = probes.exact_minimum_heaps()[probes.Row(run.workload.name, run.jdk, run.collector)]
    document = simulator.json("minheap", run.path, "--policy", policy(run.collector))
    answer = document["results"][0]
    low, high = answer["low_bytes"] // MIB, answer["high_bytes"] // MIB
    width = (high - low) / real
    if is_full_near_peak(run):
        verdict = result.judge(width <= WIDTH_TARGET, f"{run.name} width", f"{width:.0%}")
    else:
        is_met = width <= WIDTH_TARGET or any("To narrow" in s for s in document["assumptions"])
        verdict = result.judge(is_met, f"{run.name} advice", f"{width:.0%}, no full GC at peak")
    return (real, answer["min_heap_bytes"] // MIB,
            result.judge(low <= real <= high, f"{run.name} range", f"{low}-{high}"), verdict)


def score(simulator: Simulator, scope: Scope) -> Score:
    result = Score(("Workload", "Logged in", "Young at 2x", "Predicted", "Minimum MiB",
                    "Predicted", "Range", "Width"))
    for multiple, is_probed in ((4, False), (4, True), (2, False)):
        for run in real_logs.roomy(multiple, is_probed):
            if run.workload.name not in scope.workloads:
                continue
            has_twin = multiple == 4 and not is_probed
            result.add(run.workload.name, f"{multiple}x{', GC.run' if is_probed else ''}",
                       *(judge_count(simulator, run, result) if has_twin else ("-", "-")),
                       *judge_range(simulator, run, result))
    result.summary.append(
        f"Targets: young collections within {COUNT_TOLERANCE:.0%}; the minimum inside the range; "
        f"the range at most {WIDTH_TARGET:.0%} wide where a full collection came near the peak, "
        f"and else advice on what to log. Missed: {len(result.misses)}."
    )
    return result
