#!/usr/bin/env python3
"""Samples of services that calibrate themselves, and the real pauses of those services in other heaps.

Both come from one idle machine, so the samples are kept with the real runs. Commit them before `measure`.
"""

from __future__ import annotations

import argparse
import contextlib
import csv
import itertools
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import jvm
import services
from simulator import Simulator

HERE = Path(__file__).resolve().parent
MEASURED = HERE / "measured" / "samples"
RECORD = MEASURED / "pauses.tsv"
NAMES = ("store-300m", "bank")
SAMPLED_AT, MEASURED_AT = 3, (1.7, 6)  # Times the live set.
WARM_UP_SECONDS, SECONDS = 6, 10


def sample_of(name: str, collector: str) -> Path:
    return MEASURED / f"{name}-{collector}.hst"


def real_runs() -> list[dict[str, str]]:
    return list(csv.DictReader(RECORD.read_text().splitlines(), delimiter="\t"))


def cases() -> Iterator[tuple[services.Service, str]]:
    found = {case.service.name: case.service for case in services.runnable_cases()}
    return itertools.product((found[name] for name in NAMES), jvm.COLLECTORS)


@contextlib.contextmanager
def warmed_up(service: services.Service, collector: str, heap_mib: int, *flags: str) -> Iterator[services.Running]:
    heap = (f"-Xms{heap_mib}m", f"-Xmx{heap_mib}m", "-XX:+AlwaysPreTouch")
    with services.started(jvm.find_jdk(17), [*jvm.collector_flags(collector), *heap, *flags,
                                             *service.arguments(0)]) as running:
        time.sleep(WARM_UP_SECONDS)
        yield running


def sample(simulator: Simulator) -> None:
    for service, collector in cases():
        with warmed_up(service, collector, SAMPLED_AT * service.live_mib) as running:
            simulator.run("record", "-o", sample_of(service.name, collector), "--pid", running.process.pid,
                          "--duration", f"{SECONDS}s")


def measure(simulator: Simulator) -> None:
    rows = [("service", "collector", "heap_mib", "pauses", "share", "p99_seconds")]
    for (service, collector), multiple in itertools.product(cases(), MEASURED_AT):
        heap_mib = 2 * round(multiple * service.live_mib / 2)
        with tempfile.TemporaryDirectory() as scratch:
            log, steady = Path(scratch, "gc.log"), Path(scratch, "steady.log")
            with warmed_up(service, collector, heap_mib, f"-Xlog:gc:{log}"):
                warm_up = log.read_text().splitlines(keepends=True)
                time.sleep(SECONDS)
                steady.write_text("".join(warm_up[:1] + log.read_text().splitlines(keepends=True)[len(warm_up):]))
            summary = simulator.json("gclog", steady)
        rows.append((service.name, collector, heap_mib, summary["pauses"],
                     f"{summary['total_pause_seconds'] / SECONDS:.4f}",
                     f"{summary['pauses_by_kind']['all']['p99_seconds']:.4f}"))
    RECORD.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))


if __name__ == "__main__":
    steps = {"sample": sample, "measure": measure}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    MEASURED.mkdir(exist_ok=True)
    steps[parser.parse_args().step](Simulator(HERE.parents[1] / "build" / "heapsim"))
