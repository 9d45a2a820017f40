"""Timing a command, and printing a figure beside its target."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
HEAPSIM = ROOT / os.environ.get("BUILD", "build") / "heapsim"


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int


def run_once(*command, stdin=None):
    """GNU time forks the command, so the peak is not that of this process."""
    words = list(map(str, command))
    with tempfile.NamedTemporaryFile("r") as report, tempfile.TemporaryFile("w+") as errors:
        start = time.monotonic()
        child = subprocess.Popen(["/usr/bin/time", "-o", report.name, "-f", "%M", *words],
                                 stdin=stdin, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(child.pid, 0)
        wall_seconds = time.monotonic() - start
        if status:
            errors.seek(0)
            sys.exit(f"{' '.join(words)} failed:\n{errors.read()}")
        return Cost(usage.ru_utime + usage.ru_stime, wall_seconds, 1024 * int(report.read()))


def cost_of(*command, runs=5):
    """The median of each figure."""
    return Cost(*map(statistics.median, zip(*(run_once(*command) for _ in range(runs)))))


def show(measure, figure, *, at_least=None, at_most=None, unit="x", detail=""):
    is_met = figure >= at_least if at_least is not None else figure <= at_most
    target = f"at least {at_least:g}" if at_least is not None else f"at most {at_most:g}"
    print(f"{measure:<58}{figure:8.2f} {unit:<6}{target:<14}{'met' if is_met else 'MISSED':<8}{detail}",
          flush=True)
