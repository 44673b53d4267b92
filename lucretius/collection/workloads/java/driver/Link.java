package lucretius;

import java.io.BufferedReader;
import java.io.FileOutputStream;
import java.io.FileReader;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;

/** Two pipes to the collector, so that a workload's own streams stay its own. */
public final class Link {
    private final BufferedReader requests;
    private final PrintStream replies;

    public Link() {
        try {
            requests = new BufferedReader(new FileReader(System.getProperty("lucretius.requests")));
            replies = new PrintStream(new FileOutputStream(System.getProperty("lucretius.replies")));
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** Holds the JVM until the collector asks for an iteration, and returns its number. */
    public int awaitTurn() {
        replies.println("ready");
        try {
            String request = requests.readLine();
            if (request == null) {
                Runtime.getRuntime().halt(0);
            }
            return Integer.parseInt(request);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** Ends the iteration, in which this many units of work were done. */
    public void done(long steps) {
        replies.println(steps);
    }
}
