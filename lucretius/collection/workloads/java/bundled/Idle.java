package lucretius;

/** A service with no requests: its threads only wake to look at the clock. */
final class Idle extends Workload {
    Idle() {
        super(0.001, 0.001);
    }

    @Override
    protected void step() {
        sink = System.currentTimeMillis();
    }

    @Override
    protected void rest(long nanos) throws InterruptedException {
        Thread.sleep(10);
    }
}
