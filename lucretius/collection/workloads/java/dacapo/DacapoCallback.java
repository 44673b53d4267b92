package lucretius;

import org.dacapo.harness.Callback;
import org.dacapo.harness.CommandLineArgs;

/** Holds the harness of DaCapo 23.11 before each iteration, for as many as are asked for. */
public final class DacapoCallback extends Callback {
    private final Link link = new Link();
    private boolean valid = true;

    public DacapoCallback(CommandLineArgs args) {
        super(args);
    }

    @Override
    public void start(String benchmark) {
        link.awaitTurn();
    }

    @Override
    public void stop(long duration) {
        link.done(1);
    }

    @Override
    public void complete(String benchmark, boolean valid) {
        this.valid = valid;
    }

    @Override
    public boolean runAgain() {
        return valid;
    }
}
