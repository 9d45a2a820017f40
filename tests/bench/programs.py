"""What replay.py and real_sizes.py share: timing a real program, and heapsim's work on its recording."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

from timing import HEAPSIM, ROOT, cost_of, run_once, show

sys.path.insert(0, str(ROOT / "tests" / "validation"))
import jvm

JVM_POLICIES = ",".join(f"hotspot-{collector}" for collector in jvm.COLLECTORS)


def answer(*arguments):
    return json.loads(subprocess.run([HEAPSIM, *arguments, "--json"], check=True, capture_output=True).stdout)


def replay_seconds(recording, policy, heap, runs=5):
    return cost_of(HEAPSIM, "replay", recording, "--policy", policy, "--heap", heap, runs=runs).cpu_seconds


def record(name, arguments, folder, runs=3):
    """The cost of a plain run, the recording, and the ratios known so far."""
    java, recording = (jvm.find_jdk(17).java, *arguments), Path(folder, f"{name}.hst")
    plain = cost_of(*java, runs=runs)
    seconds = run_once(HEAPSIM, "record", "-o", recording, "--", *java).cpu_seconds
    info = answer("info", recording)
    print(f"{name}: a plain run takes {plain.cpu_seconds:.2f} s of CPU in {plain.wall_seconds:.2f} s, for "
          f"{info['allocations'] / 1e6:.1f} million allocations and {info['peak_live_bytes'] >> 20} MiB live", flush=True)
    return plain, recording, {"record": seconds / plain.cpu_seconds,
                              "size": recording.stat().st_size / info["allocations"]}


def bisection_seconds(workload, failing_mib, surviving_mib, cap_seconds):
    """Six runs for each collector. One that passes the cap counts as a failure."""
    seconds = 0
    for collector in jvm.COLLECTORS:
        failing, surviving = failing_mib, surviving_mib
        for _ in range(6):
            heap = (failing + surviving) // 2
            run = jvm.run(jvm.find_jdk(17), jvm.heap_flags(collector, heap) + workload.arguments(), round(cap_seconds))
            seconds += run.cpu_seconds
            failing, surviving = (failing, heap) if run.result == jvm.OK else (heap, surviving)
    return seconds


def show_row(ratios, key, label, summary=statistics.geometric_mean, **target):
    values = [each.get(key) for each in ratios]
    show(label, summary([value for value in values if value]),
         detail=" ".join(f"{value:.3g}" if value else "-" for value in values), **target)
