package lucretius;

/** A service with no requests: its threads only wake to look at the clock. */
final class Idle extends Workload {
    Idle() {
        super(1e-9, 1e-9);
    }

    @Override
    protected void step() {
        sink = System.currentTimeMillis();
    }

    @Override
    protected void rest(long nanos) throws InterruptedException {
        Thread.sleep(Math.min(25, 1 + nanos / 1_000_000));
    }
}
