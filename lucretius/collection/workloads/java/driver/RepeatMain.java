package lucretius;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Arrays;

/** {@code RepeatMain CLASS ARGS...}: one call of the class's main is one iteration. */
public final class RepeatMain {
    public static void main(String[] args) {
        try {
            Method main = Class.forName(args[0]).getMethod("main", String[].class);
            main.setAccessible(true);
            Link link = new Link();
            while (true) {
                link.awaitTurn();
                main.invoke(null, (Object) Arrays.copyOfRange(args, 1, args.length));
                link.done(1);
            }
        } catch (Throwable error) {
            (error instanceof InvocationTargetException ? error.getCause() : error).printStackTrace();
            Runtime.getRuntime().halt(1); // threads that main left would keep the JVM alive
        }
    }
}
