package lucretius;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;

/** Lists a folder, reads its small files, and looks for one that is not there. */
final class Files extends Workload {
    private final File folder = new File("pages");

    Files() throws IOException {
        super(0.15, 0.6);
        folder.mkdir();
        for (int page = 0; page < 16; page++) {
            try (OutputStream file = new FileOutputStream(new File(folder, page + ".html"))) {
                file.write(new byte[512 * page]);
            }
        }
    }

    @Override
    protected void step() throws IOException {
        for (File page : folder.listFiles()) {
            sink = length(page.getCanonicalFile());
        }
        sink = length(new File(folder, "favicon.ico"));
    }

    private static int length(File page) throws IOException {
        try (InputStream file = new FileInputStream(page)) {
            return file.readAllBytes().length;
        } catch (FileNotFoundException absent) {
            return 0;
        }
    }
}
