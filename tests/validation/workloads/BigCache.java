import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.util.List;
import java.util.Random;

/**
 * Two threads read through a Caffeine cache whose values hold arrays of 500 to 2500 bytes.
 * The properties `entries` and `spread` (of those sizes) scale it.
 */
public class BigCache {
    static final int ENTRIES = Integer.getInteger("entries", 200_000);
    static final int SPREAD_BYTES = Integer.getInteger("spread", 2000);
    static final int READS_PER_THREAD = ENTRIES / 4 * 5;

    record Profile(long id, String name, String mail, List<String> tags, byte[] blob) {}

    static volatile long sink;

    static void read(Cache<Long, Profile> cache, Random random) {
        for (int i = 0; i < READS_PER_THREAD; i++) {
            Profile profile = cache.get((long) random.nextInt(2 * ENTRIES), id -> new Profile(
                    id, "user" + id, id + "@example.org", List.of("t" + id % 97, "u" + id % 89),
                    new byte[500 + random.nextInt(SPREAD_BYTES)]));
            sink += (profile.name + profile.mail + profile.tags).length() + profile.blob.clone().length;
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        Cache<Long, Profile> cache = Caffeine.newBuilder()
                .executor(Runnable::run).recordStats().maximumSize(ENTRIES).build();
        Thread[] threads = new Thread[2];
        for (int i = 0; i < threads.length; i++) {
            Random random = new Random(i);
            threads[i] = new Thread(() -> read(cache, random));
            threads[i].start();
        }
        for (Thread thread : threads) thread.join();
        System.out.println(cache.estimatedSize() + " entries, hit rate " + cache.stats().hitRate());
    }
}
