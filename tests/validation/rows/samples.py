"""Minimum heaps and peak live bytes from `record --pid` on programs that are already running."""

from __future__ import annotations

import json
import math
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import jvm
import probes
import sample_pauses
import services
from probes import Row
from scores import MIB, Scope, Score, error, factor, percent
from simulator import RECORDINGS, Simulator, policy
from workloads import CLASSES, WORKLOADS

SECONDS, QUICK_SECONDS = 20, 5
LIVE_TOLERANCE = 0.05
HEAP_TOLERANCE = 0.10
COVERAGE_TARGET = 0.9
COST_TARGET = 0.03
SHARE_FACTOR, P99_FACTOR = 1.2, 1.4
COST_CASES = (("store-30m", "17", "serial"), ("store-300m", "17", "g1"), ("bank", "17", "g1"))
# What a JVM runs only for the recorder: its code, the JVM's way into it, and the weak handles.
RECORDER_CODE = re.compile(
    r"libheapsim|libzstd|libcbor|[Jj]vmti|jni_|JNIHandle|OopStorage|WeakProcessor|HeapSampler|"
    r"MemAllocator|ThreadLocalAllocBuffer|Runtime1::new_|OptoRuntime::new_|Klass::allocate|oopFactory")
# Batch programs, run over and over: their live set comes and goes within a second or two.
REPEATED = (Row("workers", 17, "g1"), Row("h2", 25, "g1"))


@dataclass(frozen=True)
class Truth:
    live_bytes: int
    heap_mib: int


def cases_in(scope: Scope) -> list[services.Case]:
    """No other row runs on JDK 11, so no scope names it."""
    return [case for case in services.runnable_cases()
            if case.service.name in scope.workloads and case.jdk in (*scope.jdks, *(() if scope.is_quick else (11,)))]


def attach(simulator: Simulator, running: services.Running, name: str, seconds: int = SECONDS) -> Path:
    RECORDINGS.mkdir(parents=True, exist_ok=True)
    path = RECORDINGS / f"{name}-sampled.hst"
    simulator.run("record", "-o", path, "--pid", running.process.pid, "--duration", f"{seconds}s")
    return path


def roomy_flags(collector: str, live_mib: float) -> list[str]:
    heap_mib = round(min(4 * live_mib, live_mib + 1000))
    return [*jvm.collector_flags(collector), f"-Xms{heap_mib}m", f"-Xmx{heap_mib}m",
            "-XX:TieredStopAtLevel=1"]


def sample_service(simulator: Simulator, case: services.Case, seconds: int) -> tuple[Path, Truth]:
    flags = [*roomy_flags(case.collector, case.service.live_mib), *case.service.arguments(0)]
    with services.started(jvm.find_jdk(case.jdk), flags) as running:
        path = attach(simulator, running, "-".join(case.key), seconds)
        # Dead space that a collection leaves in place counts as int[]; every fourth leaves none.
        live_bytes = min(running.live_bytes() for _ in range(4 if case.collector == "serial" else 1))
    return path, Truth(live_bytes, services.real_minimum_heaps()[case.key])


def sample_repeated(simulator: Simulator, row: Row) -> tuple[Path, Truth]:
    workload = WORKLOADS[row.workload]
    classpath = ":".join(map(str, (CLASSES, *workload.classpath)))
    flags = [*roomy_flags(row.collector, workload.live_mib), "-cp", classpath, "Repeat", "100000",
             *workload.command]
    with services.started(jvm.find_jdk(row.jdk), flags, awaits_line=False) as running:
        time.sleep(3)
        path = attach(simulator, running, "-".join(map(str, row)))
    full = simulator.json("info", simulator.recording(workload, row.jdk))
    return path, Truth(full["peak_live_bytes"], probes.exact_minimum_heaps()[row])


def add_row(result: Score, simulator: Simulator, key: tuple[object, ...], path: Path,
            truth: Truth, slack: float = 1) -> bool:
    """Returns whether the range holds the real minimum."""
    case = " ".join(map(str, key))
    answer = simulator.json("minheap", path, "--policy", policy(str(key[2])))["results"][0]
    info = simulator.json("info", path)
    predicted, low, high = (answer[f"{k}_bytes"] // MIB for k in ("min_heap", "low", "high"))
    live_error = error(info["peak_live_bytes"], truth.live_bytes)
    heap_error = error(predicted, truth.heap_mib)
    is_held = low <= truth.heap_mib <= high
    result.add(*key, f"{truth.live_bytes / MIB:.1f}",
               result.judge(abs(live_error) <= slack * LIVE_TOLERANCE, f"{case} live", percent(live_error)),
               truth.heap_mib, predicted,
               result.judge(abs(heap_error) <= slack * HEAP_TOLERANCE, f"{case} heap", percent(heap_error)),
               f"{low}-{high}" if is_held else f"**{low}-{high}**", info["checkpoints"])
    print(*result.rows[-1], file=sys.stderr)
    return is_held


def score(simulator: Simulator, scope: Scope) -> Score:
    result = Score(("Program", "JDK", "Collector", "Live MiB", "Error", "Real minimum", "Predicted",
                    "Error", "Range", "Checkpoints"))
    hits = []
    for case in cases_in(scope):
        seconds = QUICK_SECONDS if scope.is_quick else SECONDS
        hits.append(add_row(result, simulator, case.key, *sample_service(simulator, case, seconds),
                            slack=math.sqrt(SECONDS / seconds)))
    for row in REPEATED:
        if (row.workload in scope.workloads and row.jdk in scope.jdks and jvm.find_jdk(row.jdk)
                and not WORKLOADS[row.workload].missing_jars()):
            hits.append(add_row(result, simulator, row, *sample_repeated(simulator, row)))
    if hits:
        result.conclude(sum(hits) >= COVERAGE_TARGET * len(hits),
                        f"The range holds the real minimum in {sum(hits)} of {len(hits)} cases "
                        f"(target {COVERAGE_TARGET:.0%}).")
    return result


def score_pauses(simulator: Simulator, _: Scope) -> Score:
    """Quick as it is, since the samples are on file."""
    result = Score(("Program", "Collector", "Heap MiB", "Real share", "Predicted", "Real p99 ms", "Predicted"))
    shares, tails, calibrated = [], [], 0
    for run in sample_pauses.real_runs():
        stream = sample_pauses.sample_of(run["service"], run["collector"])
        pauses = simulator.replay(stream, run["collector"], int(run["heap_mib"]))["pauses"]
        share, p99 = float(run["share"]), float(run["p99_seconds"])
        shares.append(factor(pauses["share"], share))
        tails.append(factor(pauses["p99_seconds"], p99))
        calibrated += pauses["calibrated"]
        result.add(run["service"], run["collector"], run["heap_mib"], f"{share:.1%}", f"{pauses['share']:.1%}",
                   f"{1000 * p99:.1f}", f"{1000 * pauses['p99_seconds']:.1f}")
    result.conclude(calibrated == len(shares), f"{calibrated} of {len(shares)} predictions are calibrated (target all).")
    for what, found, target in (("share of time", shares, SHARE_FACTOR), ("p99", tails, P99_FACTOR)):
        result.conclude(median(found) <= target, f"The {what} is off by a factor of {median(found):.2f} in the median "
                                                 f"(target {target}), and {max(found):.1f} at worst.")
    return result


def recorder_share(pid: int, seconds: int) -> float:
    """Of the process's CPU samples. Unlike CPU time, that does not vary with other load."""
    with tempfile.NamedTemporaryFile() as data:
        subprocess.run(["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "4000", "-o", data.name,
                        "-p", str(pid), "--", "sleep", str(seconds)], check=True)
        lines = subprocess.run(["perf", "script", "-i", data.name, "-F", "comm,ip,sym,dso"],
                               capture_output=True, text=True, check=True).stdout.splitlines()
    own = sum(bool(RECORDER_CODE.search(line)) or "heapsim record" in line for line in lines)
    return own / len(lines)


def score_cost(simulator: Simulator, scope: Scope) -> Score:
    """With --no-gc, which leaves out the forced collections and costs a little more between them."""
    result = Score(("Program", "JDK", "Collector", "Sample", "Share before", "While sampling", "Cost"))
    for case in cases_in(scope) if shutil.which("perf") else ():
        if case.key not in COST_CASES:
            continue
        flags = [flag for flag in roomy_flags(case.collector, case.service.live_mib)
                 if "Tiered" not in flag]
        path = RECORDINGS / "cost.hst"
        path.unlink(missing_ok=True)
        RECORDINGS.mkdir(parents=True, exist_ok=True)
        with services.started(jvm.find_jdk(case.jdk), flags + case.service.arguments(0)) as running:
            pid = running.process.pid
            time.sleep(SECONDS)
            before = recorder_share(pid, SECONDS // 4)
            command = [simulator.command, "record", "-o", path, "--pid", str(pid), "--no-gc"]
            with subprocess.Popen(command, stderr=subprocess.DEVNULL) as recorder:
                while not path.exists() and recorder.poll() is None:
                    time.sleep(0.1)
                time.sleep(SECONDS // 4)
                during = recorder_share(pid, SECONDS // 2)
                recorder.terminate()
        interval = json.loads(simulator.run("info", path, "--json"))["properties"]["sample"]
        cost = (1 - before) / (1 - during) - 1
        result.add(*case.key, interval.rpartition("every ")[2], f"{before:.1%}", f"{during:.1%}",
                   result.judge(cost <= COST_TARGET, " ".join(case.key), f"{cost:.1%}"))
    return result
