import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A job that works as hard as it can while the machine stays under a power cap.
 *
 * <pre>
 * lucretius serve model=MODEL &amp;
 * java PowerCap.java WATTS [URL]
 * </pre>
 *
 * <p>It asks the exporter for the current estimate, and moves the share of the time that its threads
 * work in proportion to the distance from the cap. Without an estimate it backs off, since unknown
 * power is not low power. It needs Java 11 or later and no library.
 */
public class PowerCap {
    static final double GAIN = 0.3;
    static final double LEAST_DUTY = 0.02;
    static final long SLICE_NANOS = 20_000_000;

    static volatile double duty = LEAST_DUTY;
    static volatile double sink;

    public static void main(String[] args) throws InterruptedException {
        if (args.length < 1 || args.length > 2 || !args[0].matches("[1-9][0-9]*(\\.[0-9]+)?")) {
            System.err.println("Usage: java PowerCap.java WATTS [http://127.0.0.1:9464/power]");
            System.exit(2);
        }
        double cap = Double.parseDouble(args[0]);
        URI route = URI.create(args.length > 1 ? args[1] : "http://127.0.0.1:9464/power");
        for (int n = 0; n < Runtime.getRuntime().availableProcessors(); n++) {
            Thread worker = new Thread(PowerCap::work);
            worker.setDaemon(true);
            worker.start();
        }
        for (String seen = ""; ; Thread.sleep(200)) {
            String reading = ask(route);
            if (reading == null) {
                duty = Math.max(LEAST_DUTY, duty * 0.8);
                System.out.printf(Locale.ROOT, "no estimate, working %.0f%%%n", 100 * duty);
                Thread.sleep(800);
            } else if (!field(reading, "timestamp").equals(seen)) {
                seen = field(reading, "timestamp");
                double watts = Double.parseDouble(field(reading, "watts"));
                duty = Math.max(LEAST_DUTY, Math.min(1, duty + GAIN * (cap - watts) / cap));
                System.out.printf(Locale.ROOT, "%.1f W (model of %s watts), working %.0f%%%n",
                    watts, field(reading, "power_source"), 100 * duty);
            }
        }
    }

    /** The current reading, or null: the exporter answers 503 while it has none. */
    static String ask(URI route) {
        try {
            HttpURLConnection link = (HttpURLConnection) route.toURL().openConnection(Proxy.NO_PROXY);
            link.setConnectTimeout(2000);
            link.setReadTimeout(2000);
            try (var body = link.getInputStream()) {
                return new String(body.readAllBytes(), StandardCharsets.UTF_8);
            }
        } catch (IOException unavailable) {
            return null;
        }
    }

    /** The first value of that name: the machine's watts come before each JVM's. */
    static String field(String json, String name) {
        Matcher value = Pattern.compile("\"" + name + "\":\\s*\"?([\\w.+-]+)").matcher(json);
        return value.find() ? value.group(1) : "";
    }

    static void work() {
        while (true) {
            long start = System.nanoTime();
            double share = duty;
            while (System.nanoTime() - start < share * SLICE_NANOS) {
                sink = Math.sin(sink + 1);
            }
            LockSupport.parkNanos((long) ((1 - share) * SLICE_NANOS));
        }
    }
}
