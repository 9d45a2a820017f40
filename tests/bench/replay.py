"""Recording, replay, minheap and sweep, against plain runs of four real programs."""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import HEAPSIM, ROOT, cost_of, run_once, show

sys.path.insert(0, str(ROOT / "tests" / "validation"))
import jvm
from workloads import WORKLOADS, compile_all

PROGRAMS = ("rhino", "h2", "xalan", "javac")
SPEEDUPS = {"hotspot-serial": 20, "hotspot-parallel": 20, "art-cmc": 20, "hotspot-g1": 12,
            "art-cc": 12, "dalvik": 5, "art-cms": 5, "hotspot-cms": 5}
JVM_POLICIES = ",".join(f"hotspot-{collector}" for collector in jvm.COLLECTORS)
SWEEP = ("--policy", "hotspot-serial,hotspot-parallel,art-cmc", "--heap", "32m..184m:8m")
HEAP = "64m"


def answer(*arguments):
    return json.loads(subprocess.run([HEAPSIM, *arguments, "--json"], check=True, capture_output=True).stdout)


def bisection_seconds(workload, plain_seconds):
    """Six runs for each collector. One that takes ten times as long as usual counts as a failure."""
    seconds = 0
    for collector in jvm.COLLECTORS:
        failing, surviving = 0, 128
        while surviving - failing > 2:
            heap = (failing + surviving) // 2
            run = jvm.run(jvm.find_jdk(17), jvm.heap_flags(collector, heap) + workload.arguments(),
                          round(10 * plain_seconds))
            seconds += run.cpu_seconds
            failing, surviving = (failing, heap) if run.result == jvm.OK else (heap, surviving)
    return seconds


def replay_seconds(recording, policy, heap):
    return cost_of(HEAPSIM, "replay", recording, "--policy", policy, "--heap", heap).cpu_seconds


def measure(workload, recording):
    java = (jvm.find_jdk(17).java, "-Xmx256m", *workload.arguments())
    plain = cost_of(*java, runs=3)
    ratios = {"record": run_once(HEAPSIM, "record", "-o", recording, "--", *java).cpu_seconds / plain.cpu_seconds}
    ratios["size"] = recording.stat().st_size / answer("info", recording)["allocations"]
    for policy in SPEEDUPS:
        ratios[policy] = plain.cpu_seconds / replay_seconds(recording, policy, HEAP)
    ratios["minheap"] = bisection_seconds(workload, plain.cpu_seconds) / cost_of(
        HEAPSIM, "minheap", recording, "--policy", JVM_POLICIES, runs=3).cpu_seconds
    one, two = (cost_of(HEAPSIM, "sweep", recording, *SWEEP, "--jobs", jobs).wall_seconds for jobs in (1, 2))
    ratios["sweep"], ratios["jobs"] = two / plain.wall_seconds, one / two
    ratios["thrashing"] = max(
        replay_seconds(recording, result["policy"], result["min_heap_bytes"])
        / replay_seconds(recording, result["policy"], 4 * result["min_heap_bytes"])
        for result in answer("minheap", recording, "--policy", JVM_POLICIES, "--no-range")["results"])
    print(f"{workload.name}: a plain run takes {plain.cpu_seconds:.2f} s of CPU in {plain.wall_seconds:.2f} s", flush=True)
    return ratios


def main():
    compile_all()
    with tempfile.TemporaryDirectory() as folder:
        ratios = [measure(WORKLOADS[name], Path(folder, f"{name}.hst")) for name in PROGRAMS]

    def row(key, label, summary=statistics.geometric_mean, **target):
        values = [each[key] for each in ratios]
        show(label, summary(values), detail=" ".join(f"{value:.3g}" for value in values), **target)

    row("record", "recording / plain run, the worst", max, at_most=6)
    row("size", "bytes an allocation, the worst", max, at_most=2, unit="B")
    for policy, speedup in SPEEDUPS.items():
        row(policy, f"plain run / replay with {policy}", at_least=speedup)
    row("minheap", "bisecting the JVM / minheap, three collectors", at_least=25)
    row("sweep", "sweep of 3 x 20 / plain run, wall time", at_most=2)
    row("jobs", "sweep with 1 job / with 2, wall time", at_least=1.8)
    row("thrashing", "replay at the minimum / at 4 times it, worst collector", at_most=5)


if __name__ == "__main__":
    main()
