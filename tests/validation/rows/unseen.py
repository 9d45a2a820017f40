"""Minimum heaps, pauses, containers and tunings of real programs that no model was fitted to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median

import jvm
import probes
import unseen
from probes import Row
from scores import MIB, Scope, Score, error, factor, percent
from simulator import Simulator, policy

MEDIAN_ERROR, WORST_ERROR = 0.05, 0.15
TOTAL_FACTOR, P99_FACTOR, WORST_FACTOR, UNCALIBRATED_FACTOR = 1.2, 1.4, 2, 2
SPARE_MEMORY = 1.25
WATCHED = "guava"  # It has one thread, so its recordings are alike.


def recordings(simulator: Simulator, scope: Scope) -> dict[str, Path]:
    return {name: simulator.recording(program, jdk) for name, (program, jdk) in unseen.installed().items()
            if name in scope.workloads and jdk in scope.jdks}


def timed_recordings(simulator: Simulator, scope: Scope) -> dict[str, Path]:
    return {name: simulator.recording(*unseen.timed(name)) for name, (_, jdk) in unseen.installed().items()
            if name in unseen.TIMED and name in scope.workloads and jdk in scope.jdks}


def score_minimum(simulator: Simulator, scope: Scope) -> Score:
    result = Score(("Program", "Collector", "Real MiB", "Predicted beforehand", "Its error", "Its range",
                    "Predicted now", "Error", "Its range"))
    streams = recordings(simulator, scope)
    blind, now, widths, held, held_now = [], [], [], 0, 0
    for record in unseen.read("predictions"):
        row = Row(record["program"], int(record["jdk"]), record["collector"])
        known = probes.bracket(row, probes.load(unseen.PROBES))
        if row.workload not in streams or not known.runs_mib:
            continue
        before, low, high = (int(record[f"{key}_mib"]) for key in ("min_heap", "low", "high"))
        answer = simulator.minimum_heaps(streams[row.workload], row.jdk)[row.collector]
        today, today_low, today_high = (answer[f"{key}_bytes"] // MIB for key in ("min_heap", "low", "high"))
        held_now += today_low <= known.runs_mib and (known.fails_mib or 0) < today_high
        widths.append((today_high - today_low) / known.runs_mib)
        blind.append(abs(error(before, known.runs_mib)))
        now.append(abs(error(today, known.runs_mib)))
        held += low <= known.runs_mib and (known.fails_mib or 0) < high
        result.add(row.workload, row.collector, known.runs_mib, before, percent(error(before, known.runs_mib)),
                   f"{low}-{high}", today,
                   result.judge(now[-1] <= WORST_ERROR, str(row), percent(error(today, known.runs_mib))),
                   f"{today_low}-{today_high}")
    if result.rows:
        result.summary.append(f"Predicted beforehand, {len(blind)} cases: median error {median(blind):.1%}, "
                              f"worst {max(blind):.1%}. The range holds {held}.")
        result.conclude(median(now) <= MEDIAN_ERROR,
                        f"From fresh recordings: median error {median(now):.1%}, worst {max(now):.1%}. "
                        f"The range holds {held_now}, and its median width is {median(widths):.0%}.")
    return result


def swept(simulator: Simulator, stream: Path, runs: Sequence[unseen.Record], *options: object) -> Iterator[dict]:
    sizes = ",".join(f"{run['heap_mib']}m" for run in runs)
    answer = simulator.json("sweep", stream, "--policy", policy(runs[0]["collector"]), "--heap", sizes, *options)
    return (each["pauses"] for each in answer["results"])


def describe_repeats() -> str:
    first = {(run["program"], run["collector"], run["multiple"]): run for run in unseen.read("pauses")}
    totals, tails = ([factor(float(run[key]), float(first[run["program"], run["collector"], run["multiple"]][key]))
                      for run in unseen.read("repeats")] for key in ("total_seconds", "p99_seconds"))
    return (f"The same real run twice, {len(totals)} cases: the totals differ by a factor of {median(totals):.2f} in the "
            f"median and {max(totals):.1f} at worst, the p99s by {median(tails):.2f} and {max(tails):.1f}.")


def score_pauses(simulator: Simulator, scope: Scope) -> Score:
    result = Score(("Program", "Collector", "Heap MiB", "Real total ms", "Calibrated", "Not calibrated",
                    "Real p99 ms", "Calibrated"))
    totals, tails = [], []
    plain: dict[str, list[float]] = {collector: [] for collector in jvm.COLLECTOR_FLAGS}
    for name, recording in timed_recordings(simulator, scope).items():
        for collector in jvm.COLLECTOR_FLAGS:
            runs = [run for run in unseen.read("pauses")
                    if (run["program"], run["collector"], run["result"]) == (name, collector, jvm.OK)
                    and float(run["multiple"]) >= 1.5 and float(run["multiple"]) != unseen.CALIBRATED_AT]
            if not runs:
                continue
            stream = simulator.recording(*unseen.timed_with_wide_strings(name)) if collector == "cms" else recording
            fitted = swept(simulator, stream, runs, "--calibrate", unseen.log_of(name, collector))
            for run, calibrated, uncalibrated in zip(runs, fitted, swept(simulator, stream, runs)):
                total, p99 = float(run["total_seconds"]), float(run["p99_seconds"])
                totals.append(factor(calibrated["total_seconds"], total))
                tails.append(factor(calibrated["p99_seconds"], p99))
                plain[collector].append(factor(uncalibrated["total_seconds"], total))
                seconds = (total, calibrated["total_seconds"], uncalibrated["total_seconds"], p99,
                           calibrated["p99_seconds"] or 0)
                result.add(name, collector, run["heap_mib"], *(round(1000 * each) for each in seconds))
    if not result.rows:
        return result
    for what, found, target in (("total", totals, TOTAL_FACTOR), ("p99", tails, P99_FACTOR)):
        if scope.is_quick:  # One program has too few rows for the targets of all.
            result.conclude(median(found) <= WORST_FACTOR, f"The {what} is off by {median(found):.2f} in the median.")
            continue
        result.conclude(median(found) <= target,
                        f"Calibrated, the {what} is off by a factor of {median(found):.2f} in the median (target {target}).")
        result.conclude(max(found) <= WORST_FACTOR,
                        f"It is within {WORST_FACTOR} in {sum(each <= WORST_FACTOR for each in found)} of "
                        f"{len(found)} cases (target all); the worst is {max(found):.1f}.")
    medians = {collector: median(found) for collector, found in plain.items() if found}
    result.conclude(max(medians.values()) <= UNCALIBRATED_FACTOR,
                    f"Not calibrated, the total's median factor is (target {UNCALIBRATED_FACTOR}): "
                    + ", ".join(f"{collector} {found:.2f}" for collector, found in medians.items()) + ".")
    result.summary.append(describe_repeats())
    return result


def score_containers(simulator: Simulator, scope: Scope) -> Score:
    result = Score(("Program", "Collector", "Heap MiB", "Real peak MiB", "Advised", "Error"))
    errors = []
    for name, stream in timed_recordings(simulator, scope).items():
        for run in unseen.read("pauses"):
            if run["program"] != name or run["collector"] == "cms" or float(run["multiple"]) not in (1.5, 3, 6):
                continue
            advice = simulator.json("sweep", stream, "--policy", policy(run["collector"]), "--heap",
                                    f"{run['heap_mib']}m")["advice"][0]
            advised = advice["container"]["memory_limit_bytes"] // MIB
            errors.append(error(advised, int(run["resident_mib"])))
            result.add(name, run["collector"], run["heap_mib"], run["resident_mib"], advised, percent(errors[-1]))
    if errors:
        result.conclude(min(errors) >= 0, f"The limit covers the real peak in {sum(e >= 0 for e in errors)} of "
                                          f"{len(errors)} runs (target all).")
        result.conclude(max(errors) <= SPARE_MEMORY - 1,
                        f"It is at most 25% above it in {sum(e <= SPARE_MEMORY - 1 for e in errors)} (target all): "
                        f"from {percent(min(errors))} to {percent(max(errors))}, median {percent(median(errors))}.")
    return result


def meets(run: unseen.Record, goals: str) -> bool:
    option, value = goals.split()
    is_pause = option == "--max-pause"
    real = 1000 * float(run["p99_seconds"]) if is_pause else 100 * float(run["share"])
    return run["result"] == jvm.OK and real <= float(value.rstrip("ms%"))


def check_advice_stands(simulator: Simulator, run: unseen.Record, result: Score) -> None:
    """The record speaks for today's `tune` only while that advises much the same."""
    best = unseen.tune(simulator, run["program"], run["goals"])
    if factor(best["heap_bytes"] / MIB, float(run["heap_mib"])) > SPARE_MEMORY:
        result.conclude(False, f"For {run['program']} {run['goals']}, `tune` now advises `{best['flags']}`.")


def score_tunings(simulator: Simulator, scope: Scope) -> Score:
    """Of the flags that were advised and then run. `unseen.py tunings` makes that record anew."""
    result = Score(("Program", "Goal", "Flags", "Promised", "Really met", "Heap MiB", "Best of the real grid"))
    promised, frugal = [], []
    for run in unseen.read("tunings"):
        if run["program"] not in scope.workloads:
            continue
        best = min(int(each["heap_mib"]) for each in unseen.read("pauses") if each["program"] == run["program"]
                   and each["collector"] != "cms" and meets(each, run["goals"]))
        if run["promised"] == "True":
            promised.append(meets(run, run["goals"]))
            frugal.append(int(run["heap_mib"]) <= SPARE_MEMORY * best)
        result.add(run["program"], run["goals"], f"`{run['flags']}`", run["promised"], meets(run, run["goals"]),
                   run["heap_mib"], best)
        if (run["program"], run["goals"]) == (WATCHED, unseen.goals_for(WATCHED)[-1]):
            check_advice_stands(simulator, run, result)
    if promised and scope.is_quick:
        result.conclude(all(promised), f"The real JVM kept {sum(promised)} of {len(promised)} promises.")
    elif promised:
        met = sum(meets(run, run["goals"]) for run in unseen.read("tunings") if run["program"] in scope.workloads)
        result.summary.append(f"The real JVM met the goal in {met} of {len(result.rows)} tunings.")
        result.conclude(sum(promised) >= 0.9 * len(result.rows),
                        f"`tune` promised it in {len(promised)}, and was right in {sum(promised)} of those (target: "
                        "9 in 10 of all).")
        result.conclude(all(frugal), f"{sum(frugal)} of them take at most 25% more heap than the best of the real "
                                     "grid (target all).")
    return result
