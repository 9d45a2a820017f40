"""What the GC log of a run under Serial says about a smaller heap, and about the smallest."""

from __future__ import annotations

import re
from statistics import median

import probes
import real_logs
from scores import MIB, Scope, Score, error, percent
from simulator import Simulator, policy

COUNT_TOLERANCE = 0.1
WIDTH_TARGET = 0.25
UNSETTLED = "no verdict"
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
    cells = real, answer["min_heap_bytes"] // MIB
    held = result.judge(low <= real <= high, f"{run.name} range", f"{low}-{high}")
    if is_full_near_peak(run) or width <= WIDTH_TARGET:
        return *cells, held, result.judge(width <= WIDTH_TARGET, f"{run.name} width", f"{width:.0%}")
    # Such a range can still miss, but to hold the truth earns it nothing.
    is_told = any("To narrow" in sentence for sentence in document["assumptions"])
    return *cells, held, result.judge(is_told, f"{run.name} advice", f"{width:.0%}, {UNSETTLED}")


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
    roomy = [row for row in result.rows if row[1] != "2x"]
    for label, rows in (("settle the minimum, to a range of at most 25% (target: it holds)",
                         [row for row in roomy if UNSETTLED not in row[-1]]),
                        ("do not, for want of a full collection near the peak, and say what to log. They count as no pass",
                         [row for row in roomy if UNSETTLED in row[-1]])):
        errors = [abs(error(int(row[5]), int(row[4]))) for row in rows]
        if errors:
            result.summary.append(f"{len(rows)} of {len(roomy)} logs {label}. Their likely minimum is off by "
                                  f"{median(errors):.0%} in the median and {max(errors):.0%} at worst.")
    result.summary.append(f"Those are logs at 4 times the minimum. Young collections at half that heap are to be within "
                          f"{COUNT_TOLERANCE:.0%}. Misses in all: {len(result.misses)}.")
    result.summary.append(f"Logs at 2 times have no target. By the same measure they miss {len(tight.misses)}.")
    return result
