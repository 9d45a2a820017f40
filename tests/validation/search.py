"""Choose the heap sizes to probe. Runs near the minimum are slow, so each one has to count."""

from __future__ import annotations

from collections.abc import Collection, Sequence

from probes import STEP_MIB, Bracket, Probe, Row, bracket

# Typical minimum heap over peak live size.
_HEAP_PER_LIVE = {"serial": 1.05, "parallel": 1.29, "g1": 1.08, "cms": 1.05}
# A workload that fails in this many times its guess is broken, not large.
_GIVE_UP_FACTOR = 16


def _to_step(mib: float) -> int:
    return max(STEP_MIB, round(mib / STEP_MIB) * STEP_MIB)


def first_guess(row: Row, live_mib: float, probes: Sequence[Probe]) -> int:
    """The minimum on the nearest other JDK, else Serial's scaled, else the live size scaled."""
    for jdk in sorted({p.jdk for p in probes} - {row.jdk}, key=lambda j: abs(j - row.jdk)):
        if known := bracket(row._replace(jdk=jdk), probes).runs_mib:
            return known
    if serial := bracket(row._replace(collector="serial"), probes).runs_mib:
        live_mib = serial / _HEAP_PER_LIVE["serial"]
    return _to_step(live_mib * _HEAP_PER_LIVE[row.collector])


def _between(low: int | None, high: int | None, guess: int) -> int | None:
    """Bisect a closed interval; gallop away from the guess in an open one."""
    if low is not None and high is not None:
        return _to_step((low + high) / 2) if high - low > STEP_MIB else None
    # A guess is good to about a percent, which in a large heap is several steps.
    stride = guess / 100
    if high is not None:
        heap = _to_step(high - _to_step(max(stride, guess - high)))
        return heap if heap < high else None
    if low is not None:
        heap = low + _to_step(max(stride, low - guess))
        return heap if heap <= guess * _GIVE_UP_FACTOR else None
    return guess


def next_heap(known: Bracket, undecided: Collection[int], guess: int) -> int | None:
    """The next size to probe, or None when the bracket can be narrowed no further."""
    low, high = known.fails_mib, known.runs_mib
    inside = [h for h in undecided if (low is None or h > low) and (high is None or h < high)]
    if not inside:
        return _between(low, high, guess)
    # Sizes between two time-outs would time out too, so close in on them from both sides.
    return _between(max(inside), high, guess) or _between(low, min(inside), guess)
