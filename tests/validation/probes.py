"""The record of every real JVM run, and the minimum heaps that follow from it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import NamedTuple

from jvm import OK, OOM, OVERHEAD

PROBES_FILE = Path(__file__).resolve().parent / "measured" / "probes.tsv"
STEP_MIB = 2
# Pauses are counted and timed in heaps of a usable size: these multiples of the minimum.
ROOMY_JDKS = (8, 17)
COUNTED_MULTIPLES = (2, 4)
TIMED_MULTIPLE = 3


class Row(NamedTuple):
    """A configuration that has a minimum heap."""

    workload: str
    jdk: int
    collector: str

    def __str__(self) -> str:
        return f"{self.workload} {self.jdk} {self.collector}"


@dataclass(frozen=True)
class Probe:
    workload: str
    jdk: int
    collector: str
    heap_mib: int
    result: str
    young_pauses: int
    full_pauses: int
    pause_seconds: float | None  # None where the run did not record it.
    cpu_seconds: float
    vm_build: str

    @property
    def row(self) -> Row:
        return Row(self.workload, self.jdk, self.collector)


@dataclass(frozen=True)
class Bracket:
    """The minimum is above `fails_mib` and at most `runs_mib`. None is an end not yet seen."""

    fails_mib: int | None
    runs_mib: int | None

    @property
    def exact(self) -> bool:
        return self.fails_mib is not None and self.runs_mib == self.fails_mib + STEP_MIB


def _parse(line: str) -> Probe:
    workload, jdk, collector, heap, result, young, full, pause, cpu, build = line.split("\t")
    return Probe(
        workload, int(jdk), collector, int(heap), result, int(young), int(full),
        None if pause == "-" else float(pause), float(cpu), build,
    )


def load(path: Path = PROBES_FILE) -> list[Probe]:
    if not path.exists():
        return []
    return [_parse(line) for line in path.read_text().splitlines()[1:] if line]


def append(probe: Probe, path: Path = PROBES_FILE) -> None:
    with path.open("a") as file:
        if file.tell() == 0:
            file.write("\t".join(field.name for field in fields(Probe)) + "\n")
        file.write("\t".join("-" if v is None else str(v) for v in astuple(probe)) + "\n")


def bracket(row: Row, probes: Iterable[Probe]) -> Bracket:
    """The smallest heap that finished and the largest failure below it. Time-outs say nothing."""
    own = [p for p in probes if p.row == row]
    runs = min((p.heap_mib for p in own if p.result == OK), default=None)
    failures = (p.heap_mib for p in own if p.result in (OOM, OVERHEAD))
    return Bracket(max((h for h in failures if runs is None or h < runs), default=None), runs)


def minimum_heaps(path: Path = PROBES_FILE) -> dict[Row, Bracket]:
    """What is known of the minimum heap of every row that has a probe."""
    probes = load(path)
    return {row: bracket(row, probes) for row in sorted({p.row for p in probes})}


def exact_minimum_heaps() -> dict[Row, int]:
    """The minimum heaps, in MiB, that are known to the step."""
    return {row: known.runs_mib for row, known in minimum_heaps().items() if known.exact}


def roomy_runs(row: Row, multiples: Iterable[int]) -> list[Probe]:
    """The runs that finished in these multiples of the row's minimum heap."""
    probes = load()
    minimum = bracket(row, probes).runs_mib
    finished = {p.heap_mib: p for p in probes if p.row == row and p.result == OK}
    return [finished[n * minimum] for n in multiples if minimum and n * minimum in finished]
