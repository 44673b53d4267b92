package lucretius;

import java.io.IOException;

/** Starts short processes and waits for them, as a build tool does. */
final class Spawn extends Workload {
    Spawn() {
        super(0.5, 0.9);
    }

    @Override
    protected void step() throws IOException, InterruptedException {
        Process child = new ProcessBuilder("echo", "built").start();
        sink = child.getInputStream().readAllBytes().length + child.waitFor();
    }
}
