"""Bytes allocated when a leak, recorded in a roomy heap, exhausts one that is too small."""

from __future__ import annotations

import leaks
from scores import MIB, Scope, Score, error, percent
from simulator import Simulator, runnable

TOLERANCES = {"serial": 0.03, "parallel": 0.05, "g1": 0.05}


def distance(predicted: int, runs: list[int]) -> float:
    """The error against the nearest point of the runs' range."""
    return error(predicted, min(max(predicted, min(runs)), max(runs)))


def score(simulator: Simulator, scope: Scope) -> Score:
    result = Score(("Leak", "JDK", "Collector", "Heap MiB", "Real MiB", "Predicted", "Error"))
    for leak in leaks.LEAKS:
        for workload, jdk in runnable(scope, [leak.workload]):
            for collector, tolerance in TOLERANCES.items():
                runs = leaks.measured(leak, jdk.version, collector)
                if not runs:
                    continue
                recording = simulator.recording(workload, jdk)
                oom = simulator.replay(recording, collector, leak.heap_mib)["oom"]
                case = f"{workload.name} {jdk.version} {collector}"
                if oom:
                    share = distance(oom["allocated_bytes"], runs)
                    cells = (f"{oom['allocated_bytes'] / MIB:.1f}",
                             result.judge(abs(share) <= tolerance, case, percent(share)))
                else:
                    cells = (result.judge(False, case, "survives"), "-")
                result.add(workload.name, jdk.version, collector, leak.heap_mib,
                           f"{min(runs) / MIB:.1f}-{max(runs) / MIB:.1f}", *cells)
    result.summary.append(
        f"{len(result.rows) - len(result.misses)} of {len(result.rows)} are within "
        f"{TOLERANCES['g1']:.0%} (Serial: {TOLERANCES['serial']:.0%}) of the real runs' range."
    )
    return result
