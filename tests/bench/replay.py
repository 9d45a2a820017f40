"""Recording, replay, minheap and sweep, against plain runs of four small real programs."""

import functools
import shlex
import tempfile

from programs import JVM_POLICIES, answer, bisection_seconds, record, replay_seconds, show_row
from timing import HEAPSIM, cost_of
from workloads import WORKLOADS, compile_all

PROGRAMS = ("rhino", "h2", "xalan", "javac")
SPEEDUPS = {"hotspot-serial": 100, "hotspot-parallel": 100, "art-cmc": 100, "hotspot-g1": 100,
            "art-cc": 100, "dalvik": 35, "art-cms": 15, "hotspot-cms": 15}
SWEEP = ("--policy", "hotspot-serial,hotspot-parallel,art-cmc", "--heap", "32m..184m:8m")
HEAP = "64m"


def measure(workload, folder):
    plain, recording, ratios = record(workload.name, ("-Xmx256m", *workload.arguments()), folder)
    for policy in SPEEDUPS:
        ratios[policy] = plain.cpu_seconds / replay_seconds(recording, policy, HEAP)
    ratios["minheap"] = bisection_seconds(workload, 0, 128, 10 * plain.cpu_seconds) / cost_of(
        HEAPSIM, "minheap", recording, "--policy", JVM_POLICIES, runs=3).cpu_seconds
    sweep = (HEAPSIM, "sweep", recording, *SWEEP, "--jobs")
    one, two = (cost_of(*sweep, jobs).wall_seconds for jobs in (1, 2))
    alone = shlex.join(map(str, (*sweep, 1)))
    ratios["cores"] = 2 * one / cost_of("sh", "-c", f"{alone} & {alone}; wait").wall_seconds
    ratios["sweep"], ratios["jobs"] = two / plain.wall_seconds, one / two
    ratios["thrashing"] = max(
        replay_seconds(recording, result["policy"], result["min_heap_bytes"])
        / replay_seconds(recording, result["policy"], 4 * result["min_heap_bytes"])
        for result in answer("minheap", recording, "--policy", JVM_POLICIES, "--no-range")["results"])
    return ratios


def main():
    compile_all()
    with tempfile.TemporaryDirectory() as folder:
        row = functools.partial(show_row, [measure(WORKLOADS[name], folder) for name in PROGRAMS])
    row("record", "recording / plain run, the worst", max, at_most=5)
    row("size", "bytes an allocation, the worst", max, at_most=2, unit="B")
    for policy, speedup in SPEEDUPS.items():
        row(policy, f"plain run / replay with {policy}", at_least=speedup)
    row("minheap", "bisecting the JVM / minheap, three collectors", at_least=25)
    row("sweep", "sweep of 3 x 20 / plain run, wall time", at_most=2)
    row("jobs", "sweep with 1 job / with 2, wall time", at_least=1.8)
    row("cores", "the machine: two sweeps in turn / side by side", at_least=1.8)
    row("thrashing", "replay at the minimum / at 4 times it, worst collector", at_most=5)


if __name__ == "__main__":
    main()
