"""Speed and memory of `info` and `frag` on a dump of about 500 MB and 7 million objects.

The yardstick is the heap library of Debian's visualvm, which opens the same dump and sums it by
class. Speed is CPU time, the median of a few runs, with the file in the page cache. Give a folder to
keep the dump in it between runs.
"""

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import HEAPSIM, cost_of, run_once, show

VISUALVM = "/usr/share/visualvm/visualvm/modules/org-graalvm-visualvm-lib-jfluid-heap.jar"
RUNS = 5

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


def compile_java(folder, name, source):
    (folder / f"{name}.java").write_text(source)
    subprocess.run(["javac", "-cp", VISUALVM, folder / f"{name}.java"], check=True)


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def visualvm_seconds(dump, command):
    shutil.rmtree(f"{dump}.hwcache", ignore_errors=True)
    return run_once(*command).cpu_seconds


def compare(folder):
    dump = folder / "orders.hprof"
    compile_java(folder, "Writer", WRITER)
    compile_java(folder, "Reader", READER)
    if not dump.exists():
        run_once("java", "-Xmx1500m", "-XX:+UseParallelGC", "-cp", folder, "Writer", dump)
    reader = "java", "-Xmx2g", "-cp", f"{folder}:{VISUALVM}", "Reader", dump
    records = json.loads(output_of(HEAPSIM, "info", dump, "--json"))["records"]
    objects = sum(records.values())
    if objects - records["classes"] != int(output_of(*reader).split()[0]):
        sys.exit("the two readers count different objects")

    visualvm = statistics.median(visualvm_seconds(dump, reader) for _ in range(RUNS))
    info, frag = (cost_of(HEAPSIM, name, dump, "--json", runs=RUNS) for name in ("info", "frag"))
    for name, cost, target in (("info", info, 6), ("frag", frag, 2)):
        show(f"{name}, speed against VisualVM", visualvm / cost.cpu_seconds, at_least=target,
             detail=f"{cost.cpu_seconds:.2f} s and {visualvm:.2f} s")
    show("frag, peak memory for each object", frag.peak_bytes / objects, at_most=64, unit="bytes",
         detail=f"{objects / 1e6:.1f} M objects in {dump.stat().st_size / 1e6:.0f} MB")


def main():
    if not Path(VISUALVM).exists():
        print("skipped: this benchmark needs Debian's visualvm package")
        return
    with tempfile.TemporaryDirectory() as folder:
        compare(Path(sys.argv[1] if len(sys.argv) > 1 else folder))


if __name__ == "__main__":
    main()
