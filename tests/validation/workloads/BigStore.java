import java.util.Arrays;

/**
 * A record store with over 300 MB live: load, then rewrite some records.
 * Records are mid-sized and the rewrite is short, so that runs near the minimum heap stay quick.
 */
public class BigStore {
    static final int PAGES = 256;
    static final int RECORDS_PER_PAGE = 1024;
    static final int REWRITES = 16_000;
    static final Lehmer random = new Lehmer(7);
    static final Entry[][] pages = new Entry[PAGES][];

    static final class Entry {
        final byte[] body;
        final int hash;

        Entry(byte[] body) {
            this.body = body;
            hash = Arrays.hashCode(body);
        }
    }

    /** Receive into a buffer that becomes garbage, and keep a trimmed copy. */
    static Entry receive() {
        int length = 256 + random.next(2048);
        byte[] buffer = new byte[length + 64];
        Arrays.fill(buffer, (byte) length);
        return new Entry(Arrays.copyOf(buffer, length));
    }

    public static void main(String[] args) {
        for (int p = 0; p < PAGES; p++) {
            pages[p] = new Entry[RECORDS_PER_PAGE];
            for (int r = 0; r < RECORDS_PER_PAGE; r++) pages[p][r] = receive();
        }
        for (int i = 0; i < REWRITES; i++) pages[random.next(PAGES)][random.next(RECORDS_PER_PAGE)] = receive();
        long checksum = 0;
        for (Entry[] page : pages) {
            for (Entry entry : page) checksum += entry.hash;
        }
        System.out.println("bigstore " + checksum);
    }
}
