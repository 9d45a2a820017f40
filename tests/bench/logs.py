"""Speed and memory of reading GC logs, and the time to replay days of one.

Each input is a real run's log, or one that a policy writes, repeated with later times to 50 MB.
"""

import lzma
import re
import subprocess
import tempfile
from pathlib import Path

from timing import HEAPSIM, ROOT, cost_of, show

LOGS = ROOT / "tests" / "validation" / "measured" / "logs"
SIZE_BYTES = 50_000_000
UPTIME = re.compile(r"(?m)^(\[?)(\d+\.\d{3})(s\]|: )")
CLOCK = re.compile(r"(?m)^01-01 00:00")


def real_log(name, keep=""):
    """Without the lines that announce a new run."""
    lines = lzma.decompress((LOGS / f"{name}.log.xz").read_bytes()).decode().splitlines(True)
    return "".join(line for line in lines if re.search(rf"GC[( ].*{keep}", line) and UPTIME.match(line))


def later(log, seconds):
    return UPTIME.sub(lambda m: f"{m[1]}{float(m[2]) + seconds:.3f}{m[3]}", log)


def simulated_logcat(folder, policy):
    stream, log = folder / "app.hst", folder / "logcat.txt"
    for words in (("generate", "churn", "rate=20m/s", "size=4k", "lifetime=1m", "for=30s", "-o", stream),
                  ("replay", stream, "--policy", policy, "--heap", "64m", "--gc-log", log)):
        subprocess.run([HEAPSIM, *words], check=True, stdout=subprocess.DEVNULL)
    return log.read_text()


def a_minute_on(log, minutes):
    return CLOCK.sub(f"01-{1 + minutes // 1440:02} {minutes // 60 % 24:02}:{minutes % 60:02}", log)


def repeat(path, piece_at, size_bytes=SIZE_BYTES):
    with path.open("w") as file:
        number = 0
        while file.tell() < size_bytes:
            file.write(piece_at(number))
            number += 1
    return path


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        path = folder / "gc.log"
        unified, brief = real_log("steady-h2-17-parallel-192"), real_log("steady-h2-17-g1-96", r"Pause.*ms$")
        legacy = real_log("leak8-8-parallel-96")
        dalvik, art = (simulated_logcat(folder, policy) for policy in ("dalvik", "art"))
        for name, piece_at in (("unified, gc*", lambda n: later(unified, 10 * n)),
                               ("unified, one line a pause", lambda n: later(brief, 10 * n)),
                               ("PrintGCDetails", lambda n: later(legacy, 20 * n)),
                               ("Dalvik logcat", lambda n: a_minute_on(dalvik, n)),
                               ("ART logcat", lambda n: a_minute_on(art, n))):
            cost = cost_of(HEAPSIM, "gclog", repeat(path, piece_at), "--json")
            show(f"gclog, {name}", path.stat().st_size / 1e6 / cost.cpu_seconds, at_least=100,
                 unit="MB/s", detail=f"{cost.peak_bytes / 1e6:.0f} MB at peak")

        noise = "INFO the program's own output, which says nothing about the heap\n" * 8000
        sparse = cost_of(HEAPSIM, "gclog", repeat(path, lambda n: later(unified, 10 * n) + noise))
        show("gclog, memory for 50 MB with few collections", sparse.peak_bytes / 1e6, at_most=15,
             unit="MB")

        # A collection every ten seconds, for five days.
        repeat(path, lambda n: later(unified, 420 * n), len(unified) * 5 * 86400 // 420)
        cost = cost_of(HEAPSIM, "compare", path, "--policy", "hotspot-serial,hotspot-parallel,hotspot-g1",
                       "--heap", "256m", runs=3)
        show("compare, five days of log under three collectors", cost.cpu_seconds, at_most=10, unit="CPU s")


if __name__ == "__main__":
    main()
