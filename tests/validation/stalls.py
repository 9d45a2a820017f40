#!/usr/bin/env python3
"""Measure ZGC and Shenandoah on real JVMs: minimum heaps, and stalls at the recommended size.

Like measure.py, it records each run as it ends and never repeats one.
"""

from __future__ import annotations

import argparse
import csv
import re
import tempfile
from collections.abc import Collection, Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import jvm
import probes
from measure import Measurer, cpu_caps
from probes import Row
from scores import MIB, Scope
from simulator import Simulator, policy, runnable
from workloads import CLASSES, WORKLOADS, compile_all

MINIMA_FILE = probes.PROBES_FILE.with_name("stalling-probes.tsv")
STALLS_FILE = probes.PROBES_FILE.with_name("stalls.tsv")
JDKS = (17, 21, 25)
TIMED_JDK = 17  # One recording, and so one clock, serves the recommendations for every JDK.
# A fresh recording can move the recommended size, so a smaller heap is measured too.
MEASURED_SHARES = (1.0, 0.7)

_UPTIME = re.compile(r"^\[([\d.]+)s\]", re.M)
_WAIT = re.compile(
    r"^\[([\d.]+)s\].* (?:Allocation Stall \(.*\)|Pause (?:Degenerated|Full).*) ([\d.]+)ms$", re.M
)
_PACING = re.compile(r"(\d+) of +\d+ ms \(.*\): <average non-zero>")


class Run(NamedTuple):
    workload: str
    jdk: int
    collector: str
    heap_mib: int
    stall_seconds: float
    wall_seconds: float

    @property
    def row(self) -> Row:
        return Row(self.workload, self.jdk, self.collector)

    @property
    def share(self) -> float:
        return self.stall_seconds / self.wall_seconds


def stall_seconds(log: str) -> float:
    """The time in which a thread waited for memory: stalled, paced, or paused for want of it."""
    waits = sorted((float(end) - float(ms) / 1000, float(end)) for end, ms in _WAIT.findall(log))
    total = reached = 0.0
    for start, end in waits:
        total += max(0.0, end - max(start, reached))
        reached = max(reached, end)
    return total + sum(map(int, _PACING.findall(log))) / 1000


def load() -> list[Run]:
    with STALLS_FILE.open() as file:
        records = list(csv.reader(file, delimiter="\t"))[1:]
    return [Run(w, int(j), c, int(h), float(s), float(t)) for w, j, c, h, s, t in records]


def run_once(row: Row, heap_mib: int) -> Run:
    workload = WORKLOADS[row.workload]
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "gc.log")
        flags = jvm.heap_flags(row.collector, heap_mib, row.jdk)
        flags.append(f"-Xlog:gc,gc+stats,gc+heap+exit,gc+exit:file={path}")
        done = jvm.run(jvm.find_jdk(row.jdk), flags + workload.arguments(), cpu_caps(workload)[0])
        log = path.read_text()
    wall = float(_UPTIME.findall(log)[-1])
    stalled = stall_seconds(log) if done.result == jvm.OK else wall
    return Run(*row, heap_mib, round(stalled, 3), wall)


def predictions(
    simulator: Simulator, scope: Scope, rows: Collection[Row], recorded_on: int | None = None
) -> Iterator[tuple[Row, Any]]:
    """The result of `minheap` for each of those rows that is in the scope."""
    for workload, jdk in runnable(scope, WORKLOADS.values()):
        for collector in jvm.STALLING_COLLECTORS:
            if (row := Row(workload.name, jdk, collector)) in rows:
                recording = simulator.recording(workload, recorded_on or jdk)
                model = f"{policy(collector)}:jdk={jdk}"
                if scope.is_quick:  # CI's machine may be busy, so the recording's own clock is left out.
                    allocated_bytes = simulator.json("info", recording)["allocated_bytes"]
                    model += f":allocation-rate={round(allocated_bytes / workload.cpu_seconds)}"
                answer = simulator.json("minheap", recording, "--policy", model)
                yield row, answer["results"][0]


def measure_stalls(row: Row, recommended_mib: int) -> None:
    for share in MEASURED_SHARES:
        heap_mib = 2 * round(share * recommended_mib / 2)
        if all((run.row, run.heap_mib) != (row, heap_mib) for run in load()):
            run = run_once(row, heap_mib)
            with STALLS_FILE.open("a") as file:
                file.write("\t".join(map(str, run)) + "\n")
            print(f"{row} {heap_mib} MiB: stalled {run.share:.1%}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("minimum", "stalls"))
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, required=True, metavar="NAME")
    parser.add_argument("--jdks", nargs="+", type=int, choices=JDKS, default=JDKS)
    options = parser.parse_args()
    compile_all()
    simulator = Simulator(CLASSES.parent / "heapsim")
    scope = Scope(options.workloads, options.jdks)
    rows = set(map(Row._make, product(options.workloads, options.jdks, jvm.STALLING_COLLECTORS)))
    recorded_on = TIMED_JDK if options.what == "stalls" else None
    for row, result in predictions(simulator, scope, rows, recorded_on):
        if options.what == "minimum":
            predicted = result["min_heap_bytes"] // MIB
            known = Measurer(MINIMA_FILE).minimum(row, predicted)
            print(f"{row}: predicted {predicted}, real {known.runs_mib} MiB", flush=True)
        elif result["comfortable_heap_bytes"]:
            measure_stalls(row, result["comfortable_heap_bytes"] // MIB)


if __name__ == "__main__":
    main()
