#!/usr/bin/env python3
"""Series of class histograms of real servers. Run it to make missing ones."""

from __future__ import annotations

import lzma
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import jvm
from real_logs import FOLDER, LoggedRun, shop
from workloads import compile_all

_PERIOD_MS = 10_000
_CPU_CAP = 120

# The range of a forecast from snapshots was chosen with these in view.
LEAKING = (
    LoggedRun(shop("sessions", "even", 14, 150), 21, "g1", 56),
    LoggedRun(shop("map", "waves", 14, 100), 17, "parallel", 56),
    LoggedRun(shop("audit", "drift", 14, 100), 25, "serial", 56),
)
STEADY = (
    LoggedRun(shop("expiring", "waves", 20, 100, 125), 17, "serial", 64),
    LoggedRun(shop("cache", "drift", 30, 100, 125), 21, "g1", 64),
)


def path_of(run: LoggedRun) -> Path:
    """Each histogram stands under its time. The last line is the time at which the run ended."""
    return FOLDER.with_name("histograms") / f"{run.name}.txt.xz"


def make(run: LoggedRun) -> None:
    jdk = jvm.find_jdk(run.jdk)
    if jdk is None:
        raise jvm.JvmError(f"JDK {run.jdk} not found: set JDK{run.jdk}_HOME")
    with tempfile.TemporaryDirectory() as scratch:
        series = Path(scratch, "series.txt")
        command = ("Census", str(_PERIOD_MS), str(series), *run.workload.command)
        arguments = replace(run.workload, command=command).arguments()
        ended = jvm.run(jdk, jvm.heap_flags(run.collector, run.heap_mib) + arguments, _CPU_CAP)
        if ended.result not in ((jvm.OOM, jvm.OVERHEAD) if run in LEAKING else (jvm.OK,)):
            raise jvm.JvmError(f"{run.name} ended with '{ended.result}'")
        path_of(run).parent.mkdir(exist_ok=True)
        path_of(run).write_bytes(lzma.compress(series.read_bytes() + b"%d\n" % time.time()))
    print(f"  {run.name}: {ended.result}, {ended.cpu_seconds:.1f} CPU s", file=sys.stderr)


def main() -> None:
    compile_all()
    for run in (*LEAKING, *STEADY):
        if not path_of(run).exists():
            make(run)


if __name__ == "__main__":
    main()
