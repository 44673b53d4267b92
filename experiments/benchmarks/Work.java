/** {@code Work N}: N million steps of a random number generator, on one thread. */
public class Work {
    public static void main(String[] args) {
        long state = 1;
        for (int million = Integer.parseInt(args[0]); million > 0; million--) {
            state = advance(state);
        }
        System.out.println(state);
    }

    static long advance(long state) {
        for (int step = 0; step < 1_000_000; step++) {
            state ^= state << 13;
            state ^= state >>> 7;
            state ^= state << 17;
        }
        return state;
    }
}
