package lucretius;

import java.math.BigInteger;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Clients that think between jobs, which pass through the queues of two thread pools. */
final class Queues extends Workload {
    private static final BigInteger PRIME = BigInteger.ONE.shiftLeft(1279).subtract(BigInteger.ONE);
    private final ExecutorService signers = Executors.newFixedThreadPool(THREADS);
    private final ExecutorService printers = Executors.newFixedThreadPool(THREADS);

    Queues() {
        super(0.2, 0.7);
    }

    @Override
    protected void step() {
        BigInteger message = BigInteger.valueOf(System.nanoTime());
        sink = CompletableFuture.supplyAsync(() -> message.modPow(PRIME, PRIME), signers)
            .thenApplyAsync(signature -> signature.toString().length(), printers)
            .join();
    }

    @Override
    protected void rest(long nanos) throws InterruptedException {
        Thread.sleep(Math.round(nanos / 1e6));
    }
}
