"""What one kind of row comes to: a table, and the targets that it met or missed."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

MIB = 1 << 20


@dataclass(frozen=True)
class Scope:
    """The part of the scoreboard that one run covers."""

    workloads: Collection[str]
    jdks: Collection[int]
    is_quick: bool = False


@dataclass(frozen=True)
class Point:
    """One minimum heap, for the plot."""

    collector: str
    real_mib: float
    predicted_mib: float
    live_mib: float


@dataclass
class Score:
    columns: Sequence[str]
    rows: list[list[str]] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)
    misses: list[str] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)

    def add(self, *cells: object) -> None:
        self.rows.append([str(cell) for cell in cells])

    def judge(self, is_met: bool, case: str, cell: str) -> str:
        """The cell, in bold and noted as a miss unless its target was met."""
        if is_met:
            return cell
        self.misses.append(f"{case}: {cell}")
        return f"**{cell}**"

    def conclude(self, is_met: bool, sentence: str) -> None:
        """Adds a line to the summary that has a target of its own."""
        self.summary.append(sentence if is_met else f"{sentence} **Missed.**")
        if not is_met:
            self.misses.append(sentence)

    def sentences(self) -> str:
        return "".join(f"- {sentence}\n" for sentence in self.summary)

    def markdown(self) -> str:
        return f"{self.sentences()}\n{self.table()}"

    def table(self) -> str:
        table = [list(self.columns), *self.rows]
        widths = [max(map(len, column)) for column in zip(*table)]
        table.insert(1, ["-" * width for width in widths])
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in table]
        return "\n".join(lines) + "\n"


def error(predicted: float, real: float) -> float:
    return (predicted - real) / real


def factor(predicted: float | None, real: float) -> float:
    return max(predicted / real, real / predicted) if predicted and real else float("inf")


def percent(share: float) -> str:
    return f"{share:+.1%}" if share else "0%"
