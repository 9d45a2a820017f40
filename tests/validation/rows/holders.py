"""Retained sizes against VisualVM's heap library, and --without against a program that is fixed."""

from __future__ import annotations

import bisect
import collections
import subprocess
import tempfile
from pathlib import Path

import jvm
from scores import MIB, Scope, Score
from simulator import Simulator

VISUALVM = Path("/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar")
RETAINED = Path(__file__).resolve().parents[1] / "Retained.java"
HOARDER = RETAINED.parents[1] / "data" / "dumps" / "Hoarder.java"
FIXES = {
    "static": "Hoarder.PENDING",
    "thread-local": "Hoarder.CONTEXT",
    "loaders": "Hoarder.PLUGINS",
    "shared": "Hoarder.left,Hoarder.right",
}
CPU_CAP = 60
LEAST_AGREEMENT = 0.95


def dump_hoarder(jdk: jvm.Jdk, folder: Path, collector: str) -> Path:
    dump = folder / f"hoarder-{collector}.hprof"
    subprocess.run([jdk.javac, "-d", folder, HOARDER], check=True)
    jvm.run(jdk, [*jvm.heap_flags(collector, 128), "-cp", str(folder), "Hoarder", "none", str(dump)], CPU_CAP)
    return dump


def dump_compiler(jdk: jvm.Jdk, folder: Path) -> Path:
    """The compiler, as it runs out of memory."""
    dump = folder / "javac.hprof"
    flags = [*jvm.heap_flags("serial", 6), "-XX:+HeapDumpOnOutOfMemoryError", f"-XX:HeapDumpPath={dump}"]
    jvm.run(jdk, [*flags, "com.sun.tools.javac.Main", "-d", str(folder), str(HOARDER)], CPU_CAP)
    return dump


def with_strong_references(dump: Path) -> Path:
    """A copy in which no class is a Reference. To VisualVM a weak reference shares its object."""
    copy = dump.with_suffix(".strong")
    copy.write_bytes(dump.read_bytes().replace(b"java/lang/ref/Reference\x01", b"java/lang/ref/Referenz_\x01"))
    return copy


def compare(simulator: Simulator, jdk: jvm.Jdk, ours: Path, theirs: Path) -> list[tuple[str, int, int]]:
    """The type and both retained sizes of the largest objects. VisualVM gives none for a class."""
    found = simulator.json("holders", ours, "--top", 1000)["largest_objects"]
    objects = [each for each in found if each["type"] != "java.lang.Class"]
    sizes = subprocess.run(
        [jdk.java, "-cp", VISUALVM, RETAINED, theirs], input="\n".join(each["address"] for each in objects),
        capture_output=True, text=True, check=True,
    ).stdout.split()
    return [(each["type"], each["retained_bytes"], int(size)) for each, size in zip(objects, sizes, strict=True)]


def differing(pairs: list[tuple[str, int, int]]) -> list[str]:
    return [name for name, ours, theirs in pairs if abs(ours - theirs) > theirs / 100]


def score_retained(simulator: Simulator, scope: Scope) -> Score:
    score = Score(["Dump", "Objects", "Within 1%", "With weak references strong", "To the byte", "Most of the rest"])
    jdk = jvm.find_jdk(17)
    if not jdk or 17 not in scope.jdks or not VISUALVM.exists():
        return score
    with tempfile.TemporaryDirectory() as name:
        for dump in (dump_hoarder(jdk, Path(name), "serial"), dump_compiler(jdk, Path(name))):
            plain = compare(simulator, jdk, dump, dump)
            pairs = compare(simulator, jdk, with_strong_references(dump), dump)
            share = 1 - len(differing(pairs)) / len(pairs)
            rest = collections.Counter(each.rsplit(".", 1)[-1] for each in differing(pairs))
            score.add(
                dump.stem, len(pairs), f"{1 - len(differing(plain)) / len(plain):.1%}",
                score.judge(share >= LEAST_AGREEMENT, dump.stem, f"{share:.1%}"),
                f"{sum(ours == theirs for _, ours, theirs in pairs) / len(pairs):.1%}",
                ", ".join(f"`{each}`" for each, _ in rest.most_common(3)),
            )
    score.summary.append(f"Target: {LEAST_AGREEMENT:.0%} within 1%, with weak references strong.")
    return score


def real_minimum_mib(jdk: jvm.Jdk, folder: Path, collector: str, fix: str) -> int:
    def finishes(heap_mib: int) -> bool:
        # A worker that fails ends the JVM too, by ExitOnOutOfMemoryError.
        arguments = [*jvm.heap_flags(collector, heap_mib), "-cp", str(folder), "Hoarder", fix]
        return jvm.run(jdk, arguments, CPU_CAP).result == jvm.OK

    sizes = range(8, 72, 2)
    return sizes[bisect.bisect_left(sizes, True, key=finishes)]


def score_without(simulator: Simulator, scope: Scope) -> Score:
    score = Score(["Collector", "`--without`", "Real minimum once fixed, MiB", "Predicted"])
    jdk = jvm.find_jdk(17)
    if not jdk or 17 not in scope.jdks:
        return score
    with tempfile.TemporaryDirectory() as name:
        for collector in ("serial",) if scope.is_quick else ("serial", "g1"):
            dump = dump_hoarder(jdk, Path(name), collector)
            for fix, holders in FIXES.items():
                found = simulator.json("minheap", dump, "--policy", f"hotspot-{collector}", "--without", holders, "--no-range")
                predicted = found["results"][0]["min_heap_bytes"] // MIB
                real = real_minimum_mib(jdk, Path(name), collector, fix)
                is_near = abs(predicted - real) <= (4 if scope.is_quick else 2)  # The real one moves by a step.
                score.add(collector, holders, real, score.judge(is_near, f"{collector} {fix}", str(predicted)))
    score.summary.append("Target: within one step of 2 MiB.")
    return score
