/** A random number generator that allocates nothing and gives the same numbers on every JDK. */
final class Lehmer {
    private long state;

    Lehmer(int seed) {
        state = seed;
    }

    /** A number in [0, bound). */
    int next(int bound) {
        state = state * 48271 % Integer.MAX_VALUE;
        return (int) (state % bound);
    }
}
