"""Speed and memory of the trace importers and of `generate`.

One seeded workload is written in three formats. Speed is CPU time against awk counting the
allocation lines of the same file; memory is the peak at ten times the length, with the same live set.
"""

import heapq
import random
import tempfile
from pathlib import Path

from timing import HEAPSIM, cost_of, run_once, show

ALLOCATIONS = 3_000_000
CHILDREN = 3
FLAT = 1.2


def write_traces(folder, allocations):
    """A parent and its children are born together, and die when the parent's root goes."""
    draw = random.Random(1)
    paths = {name: folder / f"{name}-{allocations}" for name in ("et1", "garcosim", "et3")}
    due, late = [], []
    with open(paths["et1"], "w") as et1, open(paths["garcosim"], "w") as garcosim, \
            open(paths["et3"], "w") as et3:
        for tick, parent in enumerate(range(1, allocations, CHILDREN + 1), 1):
            et1.write(f"N {parent:x} 30 LParent; 1 0 1\n")
            garcosim.write(f"a T0 O{parent} S48 N{CHILDREN} C1\n+ T0 O{parent}\n")
            et3.write(f"M 1 0 1\nN {parent} 48 1 1 0 1\n")
            for slot in range(CHILDREN):
                child, size = parent + 1 + slot, 8 * draw.randrange(2, 40)
                et1.write(f"N {child:x} {size:x} LChild; 2 0 1\n")
                et1.write(f"U 0 {parent:x} {child:x} {slot:x} 1\n")
                garcosim.write(f"a T0 O{child} S{size} N0 C2\n+ T0 O{child}\n"
                               f"w T0 P{parent} #{slot} O{child} F{16 + 8 * slot} S8 V0\n"
                               f"- T0 O{child}\n")
                et3.write(f"N {child} {size} 2 2 0 1\n")
            heapq.heappush(due, (tick + int(draw.expovariate(1 / 4000)), parent))
            while due and due[0][0] <= tick:
                dead = heapq.heappop(due)[1]
                garcosim.write(f"- T0 O{dead}\n")
                for member in range(dead, dead + CHILDREN + 1):
                    et1.write(f"D {member:x} 1\n")
                    late.append(f"D {member} 1 {tick + 1}\n")
            if tick % 5000 == 0:
                et3.writelines(late)
                late.clear()
    return paths


def convert(path):
    return HEAPSIM, "convert", path, "-o", "-", "--to", "hst"


def generate(count):
    return (HEAPSIM, "generate", "churn", f"count={count}", "size=16..256", "lifetime=1m",
            "-o", "-", "--to", "hst")


def memory_growth(short_command, long_command):
    return run_once(*long_command).peak_bytes / run_once(*short_command).peak_bytes


def main():
    with tempfile.TemporaryDirectory() as folder:
        short, long = (write_traces(Path(folder), n) for n in (ALLOCATIONS // 10, ALLOCATIONS))
        for name, letter, target in (("et1", "N", 1), ("garcosim", "a", 0.25)):
            awk = cost_of("awk", f'$1 == "{letter}" {{ n++ }} END {{ print n }}', long[name])
            own = cost_of(*convert(long[name]))
            show(f"{name} import, speed against awk", awk.cpu_seconds / own.cpu_seconds,
                 at_least=target, detail=f"{ALLOCATIONS / own.cpu_seconds / 1e6:.1f} M allocations/s")
        for name in long:
            show(f"{name} import, memory at ten times the length",
                 memory_growth(convert(short[name]), convert(long[name])), at_most=FLAT)
    show("generate, memory at ten times the length",
         memory_growth(generate(10**7), generate(10**8)), at_most=FLAT)


if __name__ == "__main__":
    main()
