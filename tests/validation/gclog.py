"""Count the pauses in a unified GC log (JDK 9 and later)."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

# Only the summary line of a pause carries the bare `gc` tag and a duration.
_PAUSE = re.compile(r"\[gc *\] GC\(\d+\) Pause (\w+).* (\d+[.,]\d+)ms$", re.MULTILINE)


@dataclass(frozen=True)
class Pauses:
    young: int  # Includes G1's mixed pauses, and young pauses abandoned for a full one.
    full: int
    seconds: float  # Of every kind, so G1's Remark and Cleanup too.


def log_flag(path: Path, detailed: bool) -> str:
    """The flag that logs to `path`, without the rotation that would drop early pauses."""
    return f'-Xlog:{"gc*" if detailed else "gc"}:file="{path}"::filecount=0'


def count_pauses(log: str) -> Pauses:
    pauses = _PAUSE.findall(log)
    kinds = [kind for kind, _ in pauses]
    milliseconds = sum(float(ms.replace(",", ".")) for _, ms in pauses)
    return Pauses(kinds.count("Young"), kinds.count("Full"), milliseconds / 1000)
