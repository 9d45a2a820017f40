import com.sun.management.ThreadMXBean;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;

/**
 * Leaks a share of the small objects and arrays that it allocates.
 *
 * Usage: Leak LEAK_PERCENT TOTAL_MIB [SLEEP_MS]
 * It allocates about TOTAL_MIB, leaked or not, and sleeps SLEEP_MS after each MiB.
 *
 * Prints "finished allocated_bytes=N", or "OutOfMemoryError allocated_bytes=N" and exits with 3.
 * N counts this thread since it started. -XX:+ExitOnOutOfMemoryError would suppress the report.
 */
public class Leak {
    static final int RECENT_REQUESTS = 256;
    static final int REQUEST_OVERHEAD_BYTES = 24 + 16;  // The object and its array's header.

    static final ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    static final long threadId = Thread.currentThread().getId();
    static final FileOutputStream out = new FileOutputStream(FileDescriptor.out);
    static final byte[] FINISHED = "finished allocated_bytes=".getBytes(StandardCharsets.US_ASCII);
    static final byte[] FAILED = "OutOfMemoryError allocated_bytes=".getBytes(StandardCharsets.US_ASCII);
    static final byte[] digits = new byte[21];

    static final Request[] recent = new Request[RECENT_REQUESTS];
    // A list, because a growing array would fail early, on one large allocation.
    static Request leaked;

    static final class Request {
        final byte[] body;
        Request next;

        Request(int length) {
            body = new byte[length];
        }
    }

    static void serve(double leakPercent, long totalMib, long sleepMs) throws InterruptedException {
        Lehmer random = new Lehmer(17);
        double owed = 0;
        int slot = 0;
        long bytes = 0;
        for (long mib = 1; mib <= totalMib; mib++) {
            while (bytes < mib << 20) {
                Request request = new Request(8 * (2 + random.next(48)));
                bytes += REQUEST_OVERHEAD_BYTES + request.body.length;
                owed += leakPercent;
                if (owed >= 100) {
                    owed -= 100;
                    request.next = leaked;
                    leaked = request;
                } else {
                    recent[slot] = request;
                    slot = (slot + 1) % RECENT_REQUESTS;
                }
            }
            if (sleepMs > 0) Thread.sleep(sleepMs);
        }
    }

    /** Formats and writes without using the heap. */
    static void report(byte[] label) throws IOException {
        long bytes = threads.getThreadAllocatedBytes(threadId);
        int start = digits.length;
        digits[--start] = '\n';
        do {
            digits[--start] = (byte) ('0' + bytes % 10);
            bytes /= 10;
        } while (bytes > 0);
        out.write(label);
        out.write(digits, start, digits.length - start);
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        if (args.length < 2 || args.length > 3) {
            System.err.println("usage: Leak LEAK_PERCENT TOTAL_MIB [SLEEP_MS]");
            System.exit(2);
        }
        double leakPercent = Double.parseDouble(args[0]);
        long totalMib = Long.parseLong(args[1]);
        long sleepMs = args.length > 2 ? Long.parseLong(args[2]) : 0;

        // First calls load classes and link natives, which needs heap.
        threads.getThreadAllocatedBytes(threadId);
        out.write(digits, 0, 0);
        try {
            serve(leakPercent, totalMib, sleepMs);
        } catch (OutOfMemoryError e) {
            leaked = null;  // On JDK 8 reading the counter allocates two tiny arrays.
            report(FAILED);
            System.exit(3);
        }
        report(FINISHED);
    }
}
