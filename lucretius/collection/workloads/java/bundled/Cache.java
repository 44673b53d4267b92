package lucretius;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;

/** A shared map whose entries live long enough to be promoted, and are then replaced. */
final class Cache extends Workload {
    private final Map<String, byte[]> entries = new ConcurrentHashMap<>();

    Cache() {
        super(0.3, 0.8);
    }

    @Override
    protected void step() {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        long bytes = 0;
        for (int request = 0; request < 2000; request++) {
            String key = "user-" + random.nextInt(20_000);
            if (request % 8 == 0) {
                entries.put(key, new byte[random.nextInt(1024)]);
            }
            bytes += entries.getOrDefault(key, new byte[0]).clone().length;
        }
        sink = bytes;
    }

    @Override
    protected void rest(long nanos) throws InterruptedException {
        Thread.sleep(Math.round(nanos / 1e6));
    }
}
