import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Three phases: grow an index through many rehashes, prune it, then serve through an LRU cache.
 * The peak is brief, at the last rehash, and the cache keeps promoting objects that then die.
 */
public class Phases {
    static final int TERMS = 200_000;  // Just past the rehash at 196,608 entries.
    static final int CACHED_PAGES = 12_000;
    static final int REQUESTS = 300_000;
    static final Lehmer random = new Lehmer(13);
    static final Map<String, List<Integer>> index = new HashMap<>();

    static final class Cache extends LinkedHashMap<String, char[]> {
        private static final long serialVersionUID = 1;

        Cache() {
            super(16, 0.75f, true);
        }

        @Override
        protected boolean removeEldestEntry(Map.Entry<String, char[]> eldest) {
            return size() > CACHED_PAGES;
        }
    }

    static String term(int number) {
        return "term-" + number;
    }

    static void grow() {
        for (int i = 0; i < TERMS; i++) {
            index.put(term(i), new ArrayList<Integer>(2));
            for (int k = 0; k < 2; k++) index.get(term(random.next(i + 1))).add(i);
        }
    }

    static void prune() {
        for (int i = 0; i < TERMS; i++) {
            if (i % 4 != 0) index.remove(term(i));
        }
    }

    static long serve() {
        Cache cache = new Cache();
        long checksum = 0;
        for (int i = 0; i < REQUESTS; i++) {
            // Skewed towards low numbers, so that some pages stay cached for good.
            String key = term(4 * random.next(1 + random.next(TERMS / 4)));
            char[] page = cache.get(key);
            if (page == null) {
                page = new char[100 + random.next(600)];
                String postings = index.get(key).toString();
                postings.getChars(0, Math.min(postings.length(), page.length), page, 0);
                cache.put(key, page);
            }
            checksum += page.length + page[1];
        }
        return checksum;
    }

    public static void main(String[] args) {
        grow();
        prune();
        System.out.println("phases " + serve());
    }
}
