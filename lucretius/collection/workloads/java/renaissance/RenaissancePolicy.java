package lucretius;

import org.renaissance.Plugin;

/** Holds Renaissance's harness before each operation, and after the GC that it forces. */
public final class RenaissancePolicy
        implements Plugin.ExecutionPolicy,
                Plugin.AfterOperationSetUpListener,
                Plugin.BeforeOperationTearDownListener {
    private final Link link = new Link();

    @Override
    public boolean canExecute(String benchmark, int index) {
        return true;
    }

    @Override
    public boolean isLast(String benchmark, int index) {
        return false;
    }

    @Override
    public void afterOperationSetUp(String benchmark, int index, boolean isLast) {
        link.awaitTurn();
    }

    @Override
    public void beforeOperationTearDown(String benchmark, int index, long nanos) {
        link.done(1);
    }
}
