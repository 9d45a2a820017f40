#!/usr/bin/env python3
"""Score heapsim's predictions against the recorded runs of real VMs.

Exits with 1 if a target is missed. Recordings are made once and kept in build/validation/recordings.
"""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

import jvm
import leaks
import publish
import services
import unseen
from rows import android, gc_time, leak, log_forecast, log_replay, minimum_heap, ranges, stalling
from rows import holders, samples, series_forecast, tight_cache, young_collections
from rows import unseen as unseen_rows
from scores import Scope, Score
from simulator import Simulator, SimulatorError, absences
from workloads import BIG_CACHE, WORKLOADS, compile_all

# A kind of row is a module in rows/, a line here, and a block of that name in docs/accuracy.md.
KINDS: dict[str, Callable[[Simulator, Scope], Score]] = {
    "unseen-minimum": unseen_rows.score_minimum,
    "unseen-pauses": unseen_rows.score_pauses,
    "unseen-containers": unseen_rows.score_containers,
    "unseen-tunings": unseen_rows.score_tunings,
    "minimum-heap": minimum_heap.score,
    "ranges": ranges.score,
    "precise-ranges": ranges.score_precise,
    "samples": samples.score,
    "sample-pauses": samples.score_pauses,
    "sample-cost": samples.score_cost,
    "young-collections": young_collections.score,
    "leak": leak.score_plain,
    "flags": leak.score_tuned,
    "gc-time": gc_time.score,
    "tight-cache": tight_cache.score,
    "stalling-minimum": stalling.score_minimum,
    "stalls": stalling.score_stalls,
    "log-replay": log_replay.score,
    "log-forecast": log_forecast.score,
    "log-steady": log_forecast.score_steady,
    "replay-verdict": log_forecast.score_replayed,
    "server-forecast": log_forecast.score_servers,
    "server-held-out": log_forecast.score_held_out,
    "server-steady": log_forecast.score_steady_servers,
    "series-forecast": series_forecast.score,
    "series-steady": series_forecast.score_steady,
    "retained": holders.score_retained,
    "without": holders.score_without,
    "dalvik": android.score_dalvik,
    "art": android.score_art,
    "android-ranges": android.score_ranges,
    "android-explain": android.score_explain,
}
EVERYTHING = Scope((*WORKLOADS, BIG_CACHE.name, *(each.name for each in leaks.WORKLOADS), *services.NAMES,
                    *unseen.PROGRAMS),
                   (8, 17, 21, 25))
_SMALL = ("hum-waste", "hum-frag", "hum-onebig")
_QUICK_WORKLOADS = (*_SMALL, "rhino", "xalan", "leak-slow", "leak-fast", "guava", "store-30m", BIG_CACHE.name)
# CI's subset has every kind but the cost of sampling, which is a speed. These kinds take less of it.
_QUICKER = {"precise-ranges": _SMALL, "stalls": ("rhino",)}
QUICK_KINDS = [kind for kind in KINDS if kind != "sample-cost"]


def quick_scope(kind: str = "") -> Scope:
    return Scope(_QUICKER.get(kind, _QUICK_WORKLOADS), (17,), is_quick=True)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--heapsim", type=Path, default=publish.ROOT / "build" / "heapsim", metavar="COMMAND")
    add("--kinds", nargs="+", choices=KINDS, default=list(KINDS), metavar="KIND",
        help="any of %(choices)s (default: all)")
    add("--workloads", nargs="+", choices=EVERYTHING.workloads, default=EVERYTHING.workloads,
        metavar="NAME", help="any of %(choices)s (default: all)")
    add("--jdks", nargs="+", type=int, choices=EVERYTHING.jdks, default=EVERYTHING.jdks)
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--quick", action="store_true", help="a few rows of every kind, in about three minutes")
    mode("--publish", action="store_true",
         help="write results/, and the summaries and plot of docs/accuracy.md, misses included, and exit with 0")
    options = parser.parse_args()
    options.scope = quick_scope() if options.quick else Scope(options.workloads, options.jdks)
    if options.quick:
        options.kinds = QUICK_KINDS
    if options.publish and (options.scope != EVERYTHING or absences(EVERYTHING)):
        parser.error(f"--publish needs every workload and JDK; absent: {absences(EVERYTHING)}")
    return options


def score_all(options: argparse.Namespace) -> dict[str, Score]:
    compile_all()
    simulator = Simulator(options.heapsim.resolve())
    scores = {}
    for kind in options.kinds:
        score = KINDS[kind](simulator, quick_scope(kind) if options.quick else options.scope)
        if score.rows:
            scores[kind] = score
            print(f"## {kind}\n\n{score.markdown()}", flush=True)
            if options.publish:
                publish.publish(kind, score)
    return scores


def main() -> int:
    try:
        options = parse_options()
        scores = score_all(options)
    except (jvm.JvmError, SimulatorError) as error:
        print(f"validate.py: {error}", file=sys.stderr)
        return 1
    if absent := absences(options.scope):
        print(f"Skipped the rows that need {', '.join(absent)}.")
    if not scores:
        print("validate.py: nothing was scored", file=sys.stderr)
        return 1
    if options.quick and (empty := [kind for kind in options.kinds if kind not in scores]):
        print(f"validate.py: no rows of {', '.join(empty)}; run .ci/install-packages check", file=sys.stderr)
        return 1
    misses = [f"{kind}: {miss}" for kind, score in scores.items() for miss in score.misses]
    print("\n".join(f"MISSED {miss}" for miss in misses) or "Every target was met.")
    return 1 if misses and not options.publish else 0


if __name__ == "__main__":
    sys.exit(main())
