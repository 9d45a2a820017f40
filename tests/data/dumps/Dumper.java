import com.sun.management.HotSpotDiagnosticMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

/**
 * Builds a known heap. Usage: Dumper MODE DUMP
 *
 * <p>classes: objects of many shapes. It writes no dump, but prints a line and waits for input.
 *
 * <p>garbage: the same and 10,000 dead objects, dumped without a collection.
 *
 * <p>holes: under G1 with regions of 1 MiB, four arrays of one region each with holes of 3, 5 and 9
 * regions between them. Then it tries arrays of ever fewer regions, and prints the first that fits.
 *
 * <p>small: 20 MiB of small arrays, dumped. Then it prints the most MiB that an array can have.
 *
 * <p>leak: small arrays until the heap is full. The JVM's flags must ask for the dump.
 */
public class Dumper {
    static class Empty {}

    static class Narrow {
        byte flag;
    }

    static class Wide extends Narrow {
        long count;
        short kind;
    }

    static class Linked extends Wide {
        Object next;
        boolean isLast;
        char letter;
        double weight;
    }

    static final int REGION = 1 << 20;
    static final List<Object> kept = new ArrayList<>();
    static final byte[][] pins = new byte[4][];
    static Object last;

    static void fill() {
        for (int i = 0; i < 20000; i++) {
            Object[] made = {
                new Empty(), new Narrow(), new Wide(), new Linked(), new Linked[i % 7],
                new byte[i % 23], new char[i % 5], new short[i % 9], new int[1 + i % 6],
                new long[i % 4], new float[i % 3], new double[i % 2], new boolean[i % 11]
            };
            kept.add(made);
        }
    }

    static void makeHoles() {
        int[] holes = {3, 5, 9};
        for (int i = 0; i < pins.length; i++) {
            pins[i] = new byte[REGION - 64];
            if (i < holes.length) kept.add(new byte[holes[i] * REGION - 64]);
        }
        kept.clear();
    }

    static int mostRegionsThatFit() {
        for (int regions = (int) (Runtime.getRuntime().maxMemory() / REGION); ; regions--) {
            try {
                last = new byte[regions * REGION - 64];
                last = null;
                return regions;
            } catch (OutOfMemoryError tooLarge) {
                continue;
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        String mode = arguments[0], dump = arguments[1];
        HotSpotDiagnosticMXBean vm = ManagementFactory.getPlatformMXBean(HotSpotDiagnosticMXBean.class);
        if (mode.equals("classes")) {
            fill();
            System.out.println("ready");
            System.in.read();
        } else if (mode.equals("garbage")) {
            fill();
            System.gc();
            for (int i = 0; i < 10000; i++) last = new Linked();
            last = null;
            vm.dumpHeap(dump, false);
        } else if (mode.equals("small")) {
            for (int i = 0; i < 100000; i++) kept.add(new byte[200]);
            vm.dumpHeap(dump, true);
            System.out.println(mostRegionsThatFit());
        } else if (mode.equals("leak")) {
            while (true) last = new Object[] {last, new byte[1000]};
        } else {
            System.gc();
            makeHoles();
            vm.dumpHeap(dump, true);
            System.out.println(mostRegionsThatFit());
        }
    }
}
