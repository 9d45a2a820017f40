/**
 * A pool of arrays from 32 KiB to 6 MiB, replaced at random.
 * The sizes straddle G1's humongous threshold and the size of a survivor space.
 */
public class Buffers {
    static final int SLOTS = 64;
    static final int REPLACEMENTS = 1200;
    static final Lehmer random = new Lehmer(11);
    static final long[][] pool = new long[SLOTS][];

    /** Roughly log-uniform: many small arrays, and most of the bytes in a few large ones. */
    static int nextLength() {
        int octave = (32 << 10) << random.next(8);
        int bytes = octave + random.next(Math.min(octave, 2 << 20));
        return bytes / Long.BYTES;
    }

    /** The old array stays live until the new one has been filled from it. */
    static long replace(int slot) {
        long[] fresh = new long[nextLength()];
        long[] old = pool[slot];
        long value = old == null ? slot : old[old.length - 1];
        for (int i = 0; i < fresh.length; i++) fresh[i] = value = value * 31 + i;
        pool[slot] = fresh;
        return value;
    }

    public static void main(String[] args) {
        long checksum = 0;
        for (int slot = 0; slot < SLOTS; slot++) checksum += replace(slot);
        for (int i = 0; i < REPLACEMENTS; i++) checksum += replace(random.next(SLOTS));
        System.out.println("buffers " + checksum);
    }
}
