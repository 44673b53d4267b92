package lucretius;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/** A monitoring agent, whose thread dumps and deadlock checks each stop the JVM. */
final class Stacks extends Workload {
    private final ThreadMXBean threads = ManagementFactory.getThreadMXBean();

    Stacks() {
        super(0.1, 0.4);
    }

    @Override
    protected void step() {
        sink = threads.dumpAllThreads(true, false).length + Thread.getAllStackTraces().size();
        sink = threads.findMonitorDeadlockedThreads() == null ? 0 : 1;
    }

    @Override
    protected void rest(long nanos) throws InterruptedException {
        Thread.sleep(1 + nanos / 1_000_000);
    }
}
