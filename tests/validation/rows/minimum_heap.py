"""Minimum heaps from one default recording, beside the naive guess: peak live bytes."""

from __future__ import annotations

from statistics import median

import probes
from probes import Row
from scores import MIB, Point, Scope, Score, error, percent
from simulator import Simulator, runnable
from workloads import WORKLOADS

MEDIAN_TARGET = 0.03
SLACK_MIB = 2
TOLERANCE = 0.08
SERIAL_TOLERANCE = 0.03  # Serial has no threads or timing to vary.


def is_close(collector: str, predicted_mib: float, real_mib: float) -> bool:
    tolerance = SERIAL_TOLERANCE if collector == "serial" else TOLERANCE
    return abs(predicted_mib - real_mib) <= max(SLACK_MIB, tolerance * real_mib)


def summarise(result: Score) -> None:
    points = result.points
    errors = [abs(error(p.predicted_mib, p.real_mib)) for p in points]
    naive = [abs(error(p.live_mib, p.real_mib)) for p in points]
    close = sum(is_close(p.collector, p.predicted_mib, p.real_mib) for p in points)
    result.summary.append(
        f"{len(points)} cases: {errors.count(0)} exact, {close} within {SLACK_MIB} MiB or "
        f"{TOLERANCE:.0%} (Serial: {SERIAL_TOLERANCE:.0%})."
    )
    result.conclude(
        median(errors) <= MEDIAN_TARGET,
        f"Median error {median(errors):.1%} (target {MEDIAN_TARGET:.0%}), mean "
        f"{sum(errors) / len(errors):.1%}, worst {max(errors):.1%}.",
    )
    result.summary.append(
        f"Peak live as the guess: median error {median(naive):.1%}, worst {max(naive):.1%}."
    )


def score(simulator: Simulator, scope: Scope) -> Score:
    result = Score(("Workload", "JDK", "Collector", "Real MiB", "Predicted", "Error", "Peak live",
                    "Its error"))
    real = probes.exact_minimum_heaps()
    undecided = []
    for workload, jdk in runnable(scope, WORKLOADS.values()):
        recording = simulator.recording(workload, jdk)
        live_mib = simulator.json("info", recording)["peak_live_bytes"] / MIB
        for collector, answer in simulator.minimum_heaps(recording, jdk).items():
            row = Row(workload.name, jdk, collector)
            if row not in real:
                undecided.append(str(row))
                continue
            predicted = answer["min_heap_bytes"] // MIB
            cell = result.judge(is_close(collector, predicted, real[row]), str(row),
                                percent(error(predicted, real[row])))
            result.add(*row, real[row], predicted, cell, f"{live_mib:.1f}",
                       percent(error(live_mib, real[row])))
            result.points.append(Point(collector, real[row], predicted, live_mib))
    if result.rows:
        summarise(result)
    if undecided:
        result.summary.append(f"Not scored, for want of a real verdict: {', '.join(undecided)}.")
    return result
