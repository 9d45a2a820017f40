"""Speed and memory of `info` and `frag` on a dump of about 500 MB and 7 million objects.

The yardstick is the heap library of Debian's visualvm, which opens the same dump and sums it by
class. Speed is CPU time, the least of a few runs, with the file in the page cache. Give a folder to
keep the dump in it between runs.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HEAPSIM = str(Path(os.environ.get("BUILD", Path(__file__).parents[2] / "build")) / "heapsim")
VISUALVM = "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar"
RUNS = 3

# Hash maps scatter their references, as those of real programs do.
WRITER = """
import java.lang.management.ManagementFactory;
import java.util.*;

public class Writer {
    record Order(long id, String customer, List<String> items, int[] prices) {}

    static final Map<String, Order> orders = new HashMap<>();

    public static void main(String[] arguments) throws Exception {
        Random random = new Random(1);
        for (int id = 0; id < 590_000; id++) {
            List<String> items = new ArrayList<>();
            items.add("item " + random.nextLong());
            orders.put("order " + id, new Order(id, "customer " + random.nextInt(), items,
                                                new int[random.nextInt(128)]));
            orders.get("order " + random.nextInt(id + 1)).items().add(items.get(0));
            if (id % 100 > 0) items.set(0, new String(items.get(0)));
        }
        ManagementFactory.getPlatformMXBean(com.sun.management.HotSpotDiagnosticMXBean.class)
                .dumpHeap(arguments[0], true);
    }
}
"""

READER = """
import org.graalvm.visualvm.lib.jfluid.heap.*;

public class Reader {
    public static void main(String[] arguments) throws Exception {
        long objects = 0, bytes = 0;
        for (Object each : HeapFactory.createHeap(new java.io.File(arguments[0])).getAllClasses()) {
            objects += ((JavaClass) each).getInstancesCount();
            bytes += ((JavaClass) each).getAllInstancesSize();
        }
        System.out.println(objects + " " + bytes);
    }
}
"""


def measure(*command):
    """CPU seconds, peak bytes and output. GNU time forks it, so the peak is its own."""
    with tempfile.NamedTemporaryFile("r") as report:
        done = subprocess.run(["/usr/bin/time", "-o", report.name, "-f", "%U %S %M", *map(str, command)],
                              capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed: {done.stderr}")
        user, system, peak_kib = report.read().split()
        return float(user) + float(system), 1024 * int(peak_kib), done.stdout


def compile_java(folder, name, source):
    (folder / f"{name}.java").write_text(source)
    subprocess.run(["javac", "-cp", VISUALVM, folder / f"{name}.java"], check=True)


def measure_visualvm(folder, dump):
    shutil.rmtree(f"{dump}.hwcache", ignore_errors=True)
    return measure("java", "-Xmx2g", "-cp", f"{folder}:{VISUALVM}", "Reader", dump)


def show(name, figure, target):
    print(f"{name:<58}{figure:>10}  {target}")


def compare(folder):
    dump = folder / "orders.hprof"
    compile_java(folder, "Writer", WRITER)
    compile_java(folder, "Reader", READER)
    if not dump.exists():
        measure("java", "-Xmx1500m", "-XX:+UseParallelGC", "-cp", folder, "Writer", dump)
    rounds = [(measure_visualvm(folder, dump), measure(HEAPSIM, "info", dump, "--json"),
               measure(HEAPSIM, "frag", dump, "--json")) for _ in range(RUNS)]
    visualvm, info, frag = (min(runs) for runs in zip(*rounds))

    records = json.loads(info[2])["records"]
    objects = sum(records.values())
    if objects - records["classes"] != int(visualvm[2].split()[0]):
        sys.exit(f"the two readers count different objects: {records} and {visualvm[2]}")
    show("dump, size", f"{dump.stat().st_size / 1e6:.0f} MB", "about 500 MB")
    show("dump, objects", f"{objects / 1e6:.1f} M", "about 7 M")
    for name, run in (("VisualVM", visualvm), ("info", info), ("frag", frag)):
        show(f"{name}, CPU time", f"{run[0]:.2f} s", "none")
    show("info, speed against VisualVM", f"{visualvm[0] / info[0]:.1f}x", "6x or more")
    show("frag, speed against VisualVM", f"{visualvm[0] / frag[0]:.1f}x", "2x or more")
    show("frag, peak memory for each object", f"{frag[1] / objects:.0f} B", "64 B or less")


def main():
    if not Path(VISUALVM).exists():
        sys.exit("this benchmark needs Debian's visualvm package")
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(sys.argv[1] if len(sys.argv) > 1 else folder))


if __name__ == "__main__":
    main()
