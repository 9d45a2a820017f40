"""The leaking programs, and how much each had allocated when a real JVM ran out of memory."""

from __future__ import annotations

import csv
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import jvm
from probes import PROBES_FILE
from workloads import Workload

LEAKS_FILE = PROBES_FILE.with_name("leaks.tsv")
RUNS = 3
_COLUMNS = ("leak", "jdk", "collector", "flags", "allocated_bytes", "vm_build")
_CPU_CAP = 120

# Both finish in a roomy heap.
SLOW = Workload("leak-slow", 0.3, 40, ("Leak", "10", "400"))
FAST = Workload("leak-fast", 0.5, 120, ("Leak", "40", "300"))
WORKLOADS = (SLOW, FAST)


@dataclass(frozen=True)
class Case:
    workload: Workload
    jdk: int
    collector: str
    flags: str  # They make the heap too small.

    @property
    def key(self) -> list[str]:
        return [self.workload.name, str(self.jdk), self.collector, self.flags]

    @property
    def jvm_flags(self) -> list[str]:
        return [*jvm.collector_flags(self.collector), *self.flags.split()]


def _cases(workload: Workload, flags: str, *jdks: int, only: str = "") -> Iterator[Case]:
    return (Case(workload, jdk, collector, flags) for jdk in jdks
            for collector in jvm.collectors_of(jdk) if only in ("", collector))


PLAIN_CASES = (
    *_cases(SLOW, "-Xms32m -Xmx32m", 8, 17, 21, 25),
    *_cases(FAST, "-Xms96m -Xmx96m", 8, 17, 21, 25),
)
TUNED_CASES = (
    *_cases(FAST, "-Xms8m -Xmx96m", 8, 17, 25),
    *_cases(FAST, "-XX:MaxRAM=160m", 17, 25),
    *_cases(FAST, "-Xms96m -Xmx96m -Xmn64m", 8, 17, 25),
    *_cases(FAST, "-Xms96m -Xmx96m -XX:NewRatio=1 -XX:SurvivorRatio=2", 17, 25),
    *_cases(FAST, "-Xms96m -Xmx96m -XX:-UseCompressedOops", 17, 25),
    *_cases(FAST, "-Xms96m -Xmx96m -XX:+UseCompactObjectHeaders", 25),
    *_cases(FAST, "-Xms96m -Xmx96m -XX:-UseAdaptiveSizePolicy", 17, 25, only="parallel"),
    *_cases(FAST, "-Xms96m -Xmx96m -XX:G1HeapRegionSize=8m", 17, 25, only="g1"),
)


def measured(case: Case) -> list[int]:
    """The bytes allocated at the error, one figure a run."""
    if not LEAKS_FILE.exists():
        return []
    with LEAKS_FILE.open(newline="") as file:
        return [int(row[4]) for row in csv.reader(file, delimiter="\t") if row[:4] == case.key]


def measure(case: Case, jdk: jvm.Jdk) -> None:
    """Make the runs that the record lacks."""
    for _ in range(RUNS - len(measured(case))):
        arguments = [*case.jvm_flags, *jvm.REPEATABLE_FLAGS, *case.workload.arguments()]
        run = jvm.run(jdk, arguments, _CPU_CAP)
        count = re.search(r"OutOfMemoryError allocated_bytes=(\d+)", run.output)
        if not count:
            raise jvm.JvmError(f"{' '.join(case.key)} ended with '{run.result}' and no count")
        row = (*case.key, count[1], jdk.build)
        with LEAKS_FILE.open("a", newline="") as file:
            writer = csv.writer(file, delimiter="\t", lineterminator="\n")
            writer.writerows([row] if file.tell() else [_COLUMNS, row])
        print(f"  {' '.join(row[:5])}, {run.cpu_seconds:.1f} CPU s", file=sys.stderr)
