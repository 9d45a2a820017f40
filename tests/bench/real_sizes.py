"""The same against plain runs under C1 of dense programs, large live sets and a server with many threads."""

import dataclasses
import functools
import subprocess
import tempfile
from pathlib import Path

from programs import JVM_POLICIES, bisection_seconds, record, replay_seconds, show_row
from timing import HEAPSIM, run_once

import jvm
import unseen
from workloads import BIG_CACHE, CLASSES, WORKLOADS, compile_all

SPEEDUPS = {"hotspot-serial": 40, "hotspot-parallel": 40, "art-cmc": 40, "hotspot-g1": 30, "art-cc": 30,
            "art-cms": 15, "dalvik": 10}
LARGEST_ANDROID_MIB = 1024
HEAP_MULTIPLE = 2.5  # Of peak live.


def tomcat(jetty, folder):
    jars = sorted(Path("/usr/share/java").glob("tomcat10-*.jar"))
    workload = dataclasses.replace(jetty, name="tomcat", command=("TomcatShop", folder),
                                   classpath=(*jetty.classpath, *jars))
    subprocess.run([jvm.find_jdk(17).javac, "-d", CLASSES, *workload.arguments()[:2],
                    Path(__file__).with_name("TomcatShop.java")], check=True)
    return workload


def programs(folder):
    def variant(workload, name, live_mib, *command):
        return dataclasses.replace(workload, name=name, live_mib=live_mib, command=command)

    jetty = variant(unseen.installed()["jetty"][0], "jetty", 45, "-Dshoppers=100", "WebShop")
    return (*(WORKLOADS[name] for name in ("phases", "workers", "rhino-big")), jetty, tomcat(jetty, folder),
            variant(BIG_CACHE, "cache", 365, "BigCache"),
            variant(BIG_CACHE, "huge-cache", 3100, "-Dentries=800000", "-Dspread=6500", "BigCache"))


def measure(workload, folder):
    runs = 1 if workload.live_mib > LARGEST_ANDROID_MIB else 3
    flags = ("-XX:TieredStopAtLevel=1", f"-Xmx{max(512, round(2 * workload.live_mib))}m")
    plain, recording, ratios = record(workload.name, (*flags, *workload.arguments()), folder, runs)
    heap_mib = round(HEAP_MULTIPLE * workload.live_mib)
    for policy in SPEEDUPS:
        if policy.startswith("hotspot") or heap_mib <= LARGEST_ANDROID_MIB:
            ratios[policy] = plain.cpu_seconds / replay_seconds(recording, policy, f"{heap_mib}m", runs)
    for key, command in (("minheap", ("minheap", "--policy", JVM_POLICIES)),
                         ("report", ("report", "-o", Path(folder, "report.html"))),
                         ("tune", ("tune", "--max-pause", "100ms", "--max-gc", "10%"))):
        ratios[key] = run_once(HEAPSIM, command[0], recording, *command[1:]).cpu_seconds / plain.cpu_seconds
    if workload.name == "cache":
        ratios["bisection"] = (bisection_seconds(workload, 256, 768, 3 * plain.cpu_seconds)
                               / (ratios["minheap"] * plain.cpu_seconds))
    return ratios


def main():
    compile_all()
    with tempfile.TemporaryDirectory() as folder:
        row = functools.partial(show_row, [measure(workload, folder) for workload in programs(folder)])
    row("record", "recording / plain run, the worst", max, at_most=5)
    row("size", "bytes an allocation, the worst", max, at_most=2, unit="B")
    for policy, speedup in SPEEDUPS.items():
        row(policy, f"plain run / replay with {policy}", at_least=speedup)
    row("minheap", "minheap for three collectors / plain run, the worst", max, at_most=2)
    row("bisection", "bisecting the JVM / minheap, three collectors", at_least=20)
    row("report", "report / plain run, the worst", max, at_most=3)
    row("tune", "tune / plain run, the worst", max, at_most=10)


if __name__ == "__main__":
    main()
