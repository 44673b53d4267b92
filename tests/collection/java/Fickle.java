/** {@code Fickle HOW N}: works, until its Nth call throws, exits, hangs or halts. */
public class Fickle {
    private static int calls;

    public static void main(String[] args) throws Exception {
        Thread.sleep(60);
        if (++calls < Integer.parseInt(args[1])) return;
        System.err.println("last words of " + args[0]);
        switch (args[0]) {
            case "throw": throw new IllegalStateException("broken");
            case "exit": System.exit(0);
            case "halt": Runtime.getRuntime().halt(7);
            default: Thread.sleep(Long.MAX_VALUE);
        }
    }
}
