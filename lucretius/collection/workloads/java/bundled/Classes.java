package lucretius;

import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;

/** Loads a plug-in anew, runs it until it is compiled, and lets it be unloaded. */
final class Classes extends Workload {
    private final AtomicInteger loaded = new AtomicInteger();
    private final byte[] code;

    Classes() throws IOException {
        super(0.15, 0.5);
        try (InputStream file = Classes.class.getResourceAsStream("Classes$Plugin.class")) {
            code = file.readAllBytes();
        }
    }

    @Override
    protected void step() throws ReflectiveOperationException {
        LongSupplier plugin = (LongSupplier) new Loader().load(code).getConstructor().newInstance();
        for (int call = 0; call < 400; call++) {
            sink = plugin.getAsLong();
        }
        if (loaded.incrementAndGet() % 200 == 0) {
            System.gc();
        }
    }

    private static final class Loader extends ClassLoader {
        Class<?> load(byte[] code) {
            return defineClass(null, code, 0, code.length);
        }
    }

    public static final class Plugin implements LongSupplier {
        private long state = 1;

        @Override
        public long getAsLong() {
            for (int round = 0; round < 20; round++) {
                state = state * 31 + (state >>> 7);
            }
            return state;
        }
    }
}
