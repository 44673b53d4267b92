package lucretius;

/** Trees that die young. */
final class Churn extends Workload {
    Churn() {
        super(0.5, 0.95);
    }

    @Override
    protected void step() {
        sink = size(tree(15));
    }

    private static Object[] tree(int depth) {
        return depth == 0 ? new Object[0] : new Object[] {tree(depth - 1), tree(depth - 1)};
    }

    private static int size(Object[] tree) {
        return tree.length == 0 ? 1 : 1 + size((Object[]) tree[0]) + size((Object[]) tree[1]);
    }
}
