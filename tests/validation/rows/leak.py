"""Bytes allocated when a leak, recorded in a roomy heap, exhausts one that is too small."""

from __future__ import annotations

from collections.abc import Iterable

import leaks
from scores import MIB, Scope, Score, error, percent
from simulator import Simulator, runnable

SERIAL_TOLERANCE = 0.03
TOLERANCE = 0.05


def distance(predicted: int, runs: list[int]) -> float:
    """The error against the nearest point of the runs' range."""
    return error(predicted, min(max(predicted, min(runs)), max(runs)))


def _score(simulator: Simulator, scope: Scope, cases: Iterable[leaks.Case]) -> Score:
    result = Score(("Leak", "JDK", "Collector", "Flags", "Real MiB", "Predicted", "Error"))
    errors = []
    for case in cases:
        runs = leaks.measured(case)
        if not runs or (case.workload, case.jdk) not in runnable(scope, [case.workload]):
            continue
        recording = simulator.recording(case.workload, case.jdk)
        answer = simulator.json("replay", recording, "--jvm-flags", " ".join(case.jvm_flags))
        name = " ".join(case.key)
        if oom := answer["results"][0]["oom"]:
            share = distance(oom["allocated_bytes"], runs)
            errors.append(abs(share))
            tolerance = SERIAL_TOLERANCE if case.collector == "serial" else TOLERANCE
            cells = (f"{oom['allocated_bytes'] / MIB:.1f}",
                     result.judge(abs(share) <= tolerance, name, percent(share)))
        else:
            cells = (result.judge(False, name, "survives"), "-")
        result.add(*case.key[:3], f"`{case.flags}`",
                   f"{min(runs) / MIB:.1f}-{max(runs) / MIB:.1f}", *cells)
    result.summary.append(
        f"{len(result.rows) - len(result.misses)} of {len(result.rows)} are within "
        f"{TOLERANCE:.0%} (Serial: {SERIAL_TOLERANCE:.0%}) of the real runs' range. "
        f"The worst is off by {max(errors, default=0):.1%}."
    )
    return result


def score_plain(simulator: Simulator, scope: Scope) -> Score:
    return _score(simulator, scope, leaks.PLAIN_CASES)


def score_tuned(simulator: Simulator, scope: Scope) -> Score:
    # Only Serial is free of the recording's clock, which a busy machine moves.
    return _score(simulator, scope, [case for case in leaks.TUNED_CASES
                                     if case.collector == "serial" or not scope.is_quick])
