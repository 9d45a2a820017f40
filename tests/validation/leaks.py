"""The leaking programs, and how much each had allocated when a real JVM ran out of memory."""

from __future__ import annotations

import csv
import re
import sys
from dataclasses import dataclass

import jvm
from probes import PROBES_FILE
from workloads import Workload

LEAKS_FILE = PROBES_FILE.with_name("leaks.tsv")
RUNS = 3
_COLUMNS = ("leak", "jdk", "collector", "heap_mib", "allocated_bytes", "vm_build")
_CPU_CAP = 120


@dataclass(frozen=True)
class Leak:
    workload: Workload  # Finishes in a roomy heap.
    heap_mib: int  # Too small for it.


LEAKS = (
    Leak(Workload("leak-slow", 0.3, 40, ("Leak", "10", "400")), 32),
    Leak(Workload("leak-fast", 0.5, 120, ("Leak", "40", "300")), 96),
)


def measured(leak: Leak, jdk: int, collector: str) -> list[int]:
    """The bytes allocated at the error, one figure a run."""
    if not LEAKS_FILE.exists():
        return []
    key = [leak.workload.name, str(jdk), collector, str(leak.heap_mib)]
    with LEAKS_FILE.open(newline="") as file:
        return [int(row[4]) for row in csv.reader(file, delimiter="\t") if row[:4] == key]


def measure(leak: Leak, jdk: jvm.Jdk, collector: str) -> None:
    """Make the runs that the record lacks."""
    for _ in range(RUNS - len(measured(leak, jdk.version, collector))):
        # The program catches the error, to report its count.
        flags = [*jvm.heap_flags(collector, leak.heap_mib), "-XX:-ExitOnOutOfMemoryError"]
        run = jvm.run(jdk, flags + leak.workload.arguments(), _CPU_CAP)
        count = re.search(r"OutOfMemoryError allocated_bytes=(\d+)", run.output)
        if not count:
            raise jvm.JvmError(f"{leak.workload.name} ended with '{run.result}' and no count")
        row = (leak.workload.name, jdk.version, collector, leak.heap_mib, count[1], jdk.build)
        with LEAKS_FILE.open("a", newline="") as file:
            writer = csv.writer(file, delimiter="\t", lineterminator="\n")
            writer.writerows([row] if file.tell() else [_COLUMNS, row])
        print(f"  {' '.join(map(str, row[:5]))}, {run.cpu_seconds:.1f} CPU s", file=sys.stderr)
