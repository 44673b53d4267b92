package lucretius;

import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Random;
import java.util.zip.GZIPOutputStream;

/** Gzip of a log file. */
final class Compress extends Workload {
    Compress() throws IOException {
        super(0.6, 1);
        try (OutputStream log = new FileOutputStream("access.log")) {
            for (int item : new Random(1).ints(800, 0, 5000).toArray()) {
                log.write(("GET /items/" + item + " 200 " + item * 37 % 911 + "\n").getBytes());
            }
        }
    }

    @Override
    protected void step() throws IOException {
        try (InputStream log = new FileInputStream("access.log");
                OutputStream packed = new GZIPOutputStream(OutputStream.nullOutputStream())) {
            sink = log.transferTo(packed);
        }
    }
}
