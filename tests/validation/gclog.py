"""Count the pauses in a unified GC log (JDK 9 and later), or in that of CMS on JDK 8."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

FIRST_UNIFIED_JDK = 9

# Only the summary line of a pause carries the bare `gc` tag and a duration.
_PAUSE = re.compile(r"\[gc *\] GC\(\d+\) Pause (\w+).* (\d+[.,]\d+)ms$", re.MULTILINE)
# A concurrent phase may end in the middle of a full collection's line.
_CMS_FULL = re.compile(r"\[CMS[:\d\[]")
_CMS_PAUSE = re.compile(r"[)\]] ?, (\d+[.,]\d+) secs\] \[Times")


@dataclass(frozen=True)
class Pauses:
    young: int  # Includes G1's mixed pauses, and young pauses abandoned for a full one.
    full: int
    seconds: float  # Of every kind, so those of a concurrent cycle too.


def log_flags(jdk: int, path: Path, detailed: bool) -> list[str]:
    """The flags that log to `path`, without the rotation that would drop early pauses."""
    if jdk < FIRST_UNIFIED_JDK:
        return [f"-Xloggc:{path}", "-XX:+PrintGCDetails"]
    return [f'-Xlog:{"gc*" if detailed else "gc"}:file="{path}"::filecount=0']


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def count_pauses(jdk: int, log: str) -> Pauses:
    if jdk < FIRST_UNIFIED_JDK:
        seconds = sum(map(_number, _CMS_PAUSE.findall(log)))
        return Pauses(log.count("[ParNew"), len(_CMS_FULL.findall(log)), seconds)
    pauses = _PAUSE.findall(log)
    kinds = [kind for kind, _ in pauses]
    milliseconds = sum(_number(ms) for _, ms in pauses)
    return Pauses(kinds.count("Young"), kinds.count("Full"), milliseconds / 1000)
