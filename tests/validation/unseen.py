#!/usr/bin/env python3
"""Real programs that no model was fitted to, with the normal JIT, and their runs on real JVMs.

`predict` records them and writes down the minimum heaps. Commit that before `minimums`, which
searches the real ones. `pauses` and `tunings` time real runs, and so need an idle machine.
"""

from __future__ import annotations

import argparse
import csv
import dataclasses
import functools
import lzma
import subprocess
import sys
import tempfile
from pathlib import Path

import jvm
import probes
import search
from measure import Measurer
from probes import Row
from scores import MIB
from simulator import Simulator, policy
from workloads import CLASSES, JETTY, Workload, compile_all

HERE = Path(__file__).resolve().parent
SOURCES, MEASURED = HERE / "unseen_programs", HERE / "measured" / "unseen"
PROBES = MEASURED / "probes.tsv"

_JARS = Path("/usr/share/java")
_JIT = "-XX:TieredStopAtLevel=4"
_JYTHON = ("-Dpython.import.site=false", "-Dpython.home=/usr/share/jython",
           "-Dpython.cachedir.skip=true", "org.python.util.jython", str(SOURCES / "anagrams.jy"))
_LUCENE = max(_JARS.glob("lucene-core-8*.jar"), default=_JARS / "lucene-core-8.jar")

# Each with the JDK that it runs on.
PROGRAMS = {
    program.name: (program, jdk)
    for program, jdk in (
        (Workload("jetty", 1, 50, (_JIT, "WebShop"), JETTY), 17),
        (Workload("lucene", 1, 50, (_JIT, "Indexer"), (CLASSES, _LUCENE)), 17),
        (Workload("guava", 1, 80, (_JIT, "PageCache", "60000", "500000"), (CLASSES, _JARS / "guava.jar")), 17),
        (Workload("jython", 1, 50, (_JIT, *_JYTHON), (_JARS / "jython.jar",)), 17),
        (Workload("virtual-threads", 1, 80, (_JIT, "Gateway"), (CLASSES, _JARS / "gson.jar")), 25),
        (Workload("hsqldb", 1, 1100, (_JIT, "Archive"), (CLASSES, _JARS / "hsqldb.jar")), 17),
    )
}
# In a timed run each does its work three times, so that pauses are many and most come after the JIT's own work.
TIMED = {
    "jetty": ("Repeat", "3", "WebShop"),
    "lucene": ("Repeat", "3", "Indexer"),
    "guava": ("PageCache", "60000", "1500000"),
    "jython": (*_JYTHON, "18"),
    "virtual-threads": ("Repeat", "3", "Gateway"),
}
TIMED_ON_CMS = ("jetty", "lucene", "guava")
MULTIPLES = (1.2, 1.5, 2.1, 3, 4.2, 6)
CALIBRATED_AT = 3
REPEATED_AT = 6  # A second run shows how far the JVM differs from itself.
CPU_CAP_SECONDS = 25  # Five or more times a roomy run.
RESOLUTION = 0.02  # Of a minimum heap, where that is more than one step.

Record = dict[str, str]


def read(name: str) -> list[Record]:
    path = MEASURED / f"{name}.tsv"
    return list(csv.DictReader(path.read_text().splitlines(), delimiter="\t")) if path.exists() else []


def append(name: str, **record: object) -> None:
    with (MEASURED / f"{name}.tsv").open("a") as file:
        if file.tell() == 0:
            print(*record, sep="\t", file=file)
        print(*record.values(), sep="\t", file=file)


def installed() -> dict[str, tuple[Workload, int]]:
    """The programs that can run here, compiled."""
    found = {name: (program, jdk) for name, (program, jdk) in PROGRAMS.items()
             if not program.missing_jars() and jvm.find_jdk(jdk)}
    for program, jdk in found.values():
        source = SOURCES / f"{program.command[1]}.java"
        compiled = CLASSES / f"{source.stem}.class"
        if source.exists() and (not compiled.exists() or compiled.stat().st_mtime < source.stat().st_mtime):
            subprocess.run([jvm.find_jdk(jdk).javac, "--release", "8" if jdk == 17 else "21", "-nowarn",
                            "-d", CLASSES, *program.arguments()[:2], source], check=True)
    return found


def timed_with_wide_strings(name: str) -> tuple[Workload, int]:
    """For a recording that stands for JDK 8."""
    program, jdk = timed(name)
    return dataclasses.replace(program, name=f"{name}-wide", command=("-XX:-CompactStrings", *program.command)), jdk


def timed(name: str) -> tuple[Workload, int]:
    program, jdk = PROGRAMS[name]
    return dataclasses.replace(program, name=f"{name}-timed", command=(_JIT, *TIMED[name])), jdk


def predict(simulator: Simulator) -> None:
    done = {record["program"] for record in read("predictions")}
    for name, (program, jdk) in installed().items():
        if name in done:
            continue
        for collector, answer in simulator.minimum_heaps(simulator.recording(program, jdk), jdk).items():
            append("predictions", program=name, jdk=jdk, collector=collector,
                   **{f"{key}_mib": answer[f"{key}_bytes"] // MIB for key in ("min_heap", "low", "high")})


def search_minimums(_: Simulator) -> None:
    measurer = Measurer(PROBES, workloads={name: program for name, (program, _) in installed().items()})
    for record in read("predictions"):
        row, guess = Row(record["program"], int(record["jdk"]), record["collector"]), int(record["min_heap_mib"])
        while heap_mib := next_heap(row, guess):
            measurer.run(row, heap_mib, CPU_CAP_SECONDS)


def next_heap(row: Row, guess: int) -> int | None:
    """A run that thrashes past the cap tells nothing of smaller heaps, so the search stays above it."""
    own = [probe for probe in probes.load(PROBES) if probe.row == row]
    runs_mib = real_minimum(row)
    short_mib = max((p.heap_mib for p in own if p.result != jvm.OK and p.heap_mib < (runs_mib or sys.maxsize)),
                    default=None)
    if short_mib and runs_mib and short_mib >= (1 - RESOLUTION) * runs_mib:
        return None
    return search.next_heap(probes.Bracket(short_mib, runs_mib), (), guess)


def real_minimum(row: Row) -> int | None:
    return probes.bracket(row, probes.load(PROBES)).runs_mib


def log_of(name: str, collector: str) -> Path:
    """The run that calibrates that program and collector."""
    return MEASURED / f"{name}-{collector}.log.xz"


def timed_run(simulator: Simulator, program: Workload, jdk: int, flags: list[str],
              kept: Path | None = None) -> dict[str, object]:
    """Pages are touched beforehand, as they have been in a service that has run for a while."""
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "gc.log")
        logging = [f"-Xloggc:{log}", "-XX:+PrintGCDetails"] if jdk == jvm.CMS_JDK else [f"-Xlog:gc*:{log}"]
        run = jvm.run(jvm.find_jdk(jdk), [*flags, "-XX:+AlwaysPreTouch", "-XX:+ExitOnOutOfMemoryError",
                                          *logging, *program.arguments()], 60)
        summary = simulator.json("gclog", log)
        if kept:
            kept.write_bytes(lzma.compress(log.read_bytes()))
    return {"result": run.result, "pauses": summary["pauses"],
            "total_seconds": f"{summary['total_pause_seconds'] or 0:.4f}",
            "p99_seconds": f"{summary['pauses_by_kind']['all']['p99_seconds'] or 0:.4f}",
            "share": f"{1 - (summary['throughput'] or 1):.4f}", "cpu_seconds": f"{run.cpu_seconds:.1f}",
            "resident_mib": run.resident_bytes // MIB}


def time_pauses(simulator: Simulator) -> None:
    done = {(record["program"], record["collector"], float(record["multiple"])) for record in read("pauses")}
    for name in TIMED:
        program, own_jdk = timed(name)
        for collector in (*jvm.COLLECTORS, *(["cms"] if name in TIMED_ON_CMS else [])):
            is_cms = collector == "cms"
            minimum = real_minimum(Row(name, own_jdk, "parallel" if is_cms else collector))
            for multiple in (1.5, CALIBRATED_AT, 6) if is_cms else MULTIPLES:
                if (name, collector, multiple) in done:
                    continue
                heap_mib = 2 * round(minimum * multiple / 2)
                flags = [*jvm.collector_flags(collector), f"-Xms{heap_mib}m", f"-Xmx{heap_mib}m"]
                case = dict(program=name, collector=collector, multiple=multiple, heap_mib=heap_mib)
                run = functools.partial(timed_run, simulator, program, jvm.CMS_JDK if is_cms else own_jdk, flags)
                append("pauses", **case, **run(log_of(name, collector) if multiple == CALIBRATED_AT else None))
                if multiple == REPEATED_AT:
                    append("repeats", **case, **run())


def tune(simulator: Simulator, name: str, goals: str) -> Record:
    """The best result. Only the collectors of the real grid take part."""
    calibrations = [word for collector in jvm.COLLECTORS for word in ("--calibrate", log_of(name, collector))]
    return simulator.json("tune", simulator.recording(*timed(name)), *goals.split(), *calibrations,
                          "--policy", ",".join(map(policy, jvm.COLLECTORS)))["results"][0]


def goals_for(name: str) -> list[str]:
    """Multiples of the best p99 and the best share of the real grid, so that each can be met."""
    grid = [run for run in read("pauses") if run["program"] == name and run["collector"] != "cms"
            and run["result"] == jvm.OK and int(run["pauses"]) > 2]
    pause_ms, percent = (scale * min(float(run[key]) for run in grid)
                         for scale, key in ((1000, "p99_seconds"), (100, "share")))
    return [*(f"--max-pause {round(times * pause_ms)}ms" for times in (2, 3)),
            *(f"--max-gc {round(times * percent, 1)}%" for times in (1.5, 2.5))]


def run_tunings(simulator: Simulator) -> None:
    done = {(record["program"], record["goals"]) for record in read("tunings")}
    for name in TIMED:
        for goals in goals_for(name):
            if (name, goals) not in done:
                best = tune(simulator, name, goals)
                append("tunings", program=name, goals=goals, promised=best["meets_goals"], flags=best["flags"],
                       heap_mib=best["heap_bytes"] // MIB,
                       **timed_run(simulator, *timed(name), best["flags"].split()))


def main() -> None:
    steps = {"predict": predict, "minimums": search_minimums, "pauses": time_pauses, "tunings": run_tunings}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=steps)
    MEASURED.mkdir(exist_ok=True)
    compile_all()
    installed()
    steps[parser.parse_args().step](Simulator(HERE.parents[1] / "build" / "heapsim"))


if __name__ == "__main__":
    main()
