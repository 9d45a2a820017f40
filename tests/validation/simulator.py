"""Run the heapsim command, and keep the recordings that it makes."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jvm
from scores import Scope
from workloads import CLASSES, WORKLOADS, Workload

RECORDINGS = CLASSES / "recordings"


class SimulatorError(RuntimeError):
    """The heapsim command failed."""


def policy(collector: str) -> str:
    return f"hotspot-{collector}"


def recording_jdk(version: int) -> jvm.Jdk | None:
    """JDK 8 cannot be recorded, so its runs are predicted from recordings made on 17."""
    return jvm.find_jdk(17 if version == jvm.CMS_JDK else version)


def runnable(scope: Scope, workloads: Iterable[Workload]) -> Iterator[tuple[Workload, int]]:
    """Each workload of the scope with each of its JDKs, leaving out what is not installed."""
    for workload in workloads:
        if workload.name in scope.workloads and not workload.missing_jars():
            for jdk in scope.jdks:
                if workload.is_measured_on(jdk) and recording_jdk(jdk):
                    yield workload, jdk


def absences(scope: Scope) -> list[str]:
    jars = {jar for w in WORKLOADS.values() if w.name in scope.workloads for jar in w.missing_jars()}
    homes = [f"JDK{version}_HOME" for version in scope.jdks if not recording_jdk(version)]
    return homes + sorted(map(str, jars))


@dataclass
class Simulator:
    command: Path
    _answers: dict[tuple[str, ...], Any] = field(default_factory=dict)

    def run(self, *arguments: object) -> str:
        words = [str(word) for word in (self.command, *arguments)]
        done = subprocess.run(
            words, capture_output=True, text=True, env=jvm.environment(), check=False
        )
        if done.returncode:
            raise SimulatorError(f"{' '.join(words)} failed:\n{done.stderr[-2000:]}")
        return done.stdout

    def json(self, *arguments: object) -> Any:
        key = tuple(map(str, arguments))
        if key not in self._answers:
            self._answers[key] = json.loads(self.run(*key, "--json"))
        return self._answers[key]

    def recording(self, workload: Workload, version: int, precision: str = "normal") -> Path:
        """Made once, in a roomy heap, under the collector that `record` picks."""
        jdk = recording_jdk(version)
        path = RECORDINGS / f"{workload.name}-{jdk.version}-{precision}.hst"
        if not path.exists():
            print(f"recording {path.name}", file=sys.stderr)
            RECORDINGS.mkdir(parents=True, exist_ok=True)
            # A run that is interrupted leaves a usable recording, but not of the whole program.
            partial = path.with_suffix(".part")
            heap = f"-Xmx{max(256, round(4 * workload.live_mib))}m"
            self.run("record", "-o", partial, "--precision", precision, "--",
                     jdk.java, heap, *jvm.REPEATABLE_FLAGS, *workload.arguments())
            partial.rename(path)
        return path

    def minimum_heaps(self, recording: Path, jdk: int) -> dict[str, Any]:
        """The result of `minheap` for each collector."""
        collectors = jvm.collectors_of(jdk)
        answer = self.json("minheap", recording, "--policy", ",".join(map(policy, collectors)))
        results = {result["policy"]: result for result in answer["results"]}
        return {collector: results[policy(collector)] for collector in collectors}

    def replay(self, stream: Path, collector: str, heap_mib: int) -> Any:
        answer = self.json("replay", stream, "--policy", policy(collector), "--heap", f"{heap_mib}m")
        return answer["results"][0]
