package lucretius;

import java.util.Collections;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;

/**
 * A bundled workload: one thread per core repeats a short step, and rests after each.
 *
 * <p>An iteration lasts a fixed time, so it is as long on 128 cores as on 2. Each draws its load,
 * the share of the time that threads work, from the workload's own range.
 */
public abstract class Workload {
    protected static final int THREADS = Math.max(2, Runtime.getRuntime().availableProcessors());
    /** Results are stored here so that the compiler cannot drop the work. */
    protected static volatile long sink;

    private final double leastLoad;
    private final double mostLoad;

    protected Workload(double leastLoad, double mostLoad) {
        this.leastLoad = leastLoad;
        this.mostLoad = mostLoad;
    }

    protected abstract void step() throws Exception;

    protected void rest(long nanos) throws InterruptedException {
        LockSupport.parkNanos(nanos);
    }

    private long work(double load, long end) throws Exception {
        long steps = 0;
        for (long start = System.nanoTime(); start < end; start = System.nanoTime(), steps++) {
            step();
            long now = System.nanoTime();
            rest(Math.max(1, Math.min(end - now, (long) ((now - start) * (1 / load - 1)))));
        }
        return steps;
    }

    private void serve(long nanos, long seed) throws Exception {
        ExecutorService pool = Executors.newFixedThreadPool(THREADS);
        Link link = new Link();
        while (true) {
            double draw = new SplittableRandom((seed << 20) + link.awaitTurn()).nextDouble();
            long end = System.nanoTime() + nanos;
            Callable<Long> thread = () -> work(leastLoad + draw * (mostLoad - leastLoad), end);
            long steps = 0;
            for (Future<Long> result : pool.invokeAll(Collections.nCopies(THREADS, thread))) {
                steps += result.get();
            }
            link.done(steps);
        }
    }

    /** {@code Workload CLASS SECONDS SEED} */
    public static void main(String[] args) {
        try {
            Workload workload =
                (Workload) Class.forName("lucretius." + args[0]).getDeclaredConstructor().newInstance();
            long seed = Long.parseLong(args[2]) + args[0].hashCode();
            workload.serve((long) (Double.parseDouble(args[1]) * 1e9), seed);
        } catch (Throwable error) {
            error.printStackTrace();
            Runtime.getRuntime().halt(1);
        }
    }
}
