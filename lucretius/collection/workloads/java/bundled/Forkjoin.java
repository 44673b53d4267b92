package lucretius;

import java.util.stream.IntStream;

/** Arithmetic on every core: a parallel stream over a patch of the Mandelbrot set. */
final class Forkjoin extends Workload {
    private static final int SIDE = 64;

    Forkjoin() {
        super(0.8, 1);
    }

    @Override
    protected void step() {
        sink = IntStream.range(0, SIDE * SIDE).parallel().map(Forkjoin::escapeTime).sum();
    }

    private static int escapeTime(int pixel) {
        double re = pixel % SIDE * 2.5 / SIDE - 2, im = pixel / SIDE * 2.0 / SIDE - 1, x = 0, y = 0;
        int time = 0;
        while (time++ < 200 && x * x + y * y < 4) {
            double next = x * x - y * y + re;
            y = 2 * x * y + im;
            x = next;
        }
        return time;
    }
}
