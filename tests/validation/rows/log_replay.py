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


_COLUMNS = ("Workload", "Logged in", "Young at 2x", "Predicted", "Minimum MiB", "Predicted", "Range",
            "Width")


def score(simulator: Simulator, scope: Scope) -> Score:
    result = Score(_COLUMNS)
    tight = Score(_COLUMNS)  # Shown, but the targets are for the roomy heap.
    for label, runs, judged in (("4x", real_logs.roomy(4), result),
                                ("4x, GC.run", real_logs.roomy(4, is_probed=True), result),
                                ("2x", real_logs.roomy(2), tight)):
        for run in runs:
            if run.workload.name in scope.workloads:
                counts = judge_count(simulator, run, judged) if label == "4x" else ("-", "-")
                result.add(run.workload.name, label, *counts, *judge_range(simulator, run, judged))
    result.summary.append(
        f"Targets, for logs at 4x the minimum: young collections within {COUNT_TOLERANCE:.0%}; the "
        f"minimum inside the range; the range at most {WIDTH_TARGET:.0%} wide where a full "
        f"collection came near the peak, and else advice on what to log. Missed: "
        f"{len(result.misses)}."
    )
    result.summary.append(f"Logs at 2x have no target. By the same measure: {len(tight.misses)}.")
    return result
