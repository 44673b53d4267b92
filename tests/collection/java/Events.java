import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;

/** For each byte of input: four threads read N times and sleep N/100 times, then 3 collections. */
public class Events extends Thread {
    private static int count;

    public static void main(String[] args) throws Exception {
        count = Integer.parseInt(args[0]);
        System.out.println("ready");
        while (System.in.read() >= 0) {
            Thread[] threads = {new Events(), new Events(), new Events(), new Events()};
            for (Thread thread : threads) thread.start();
            for (Thread thread : threads) thread.join();
            for (int i = 0; i < 3; i++) System.gc();
            System.out.println("done");
        }
    }

    @Override
    public void run() {
        try (InputStream zeros = new FileInputStream("/dev/zero")) {
            for (int n = 0; n < count; n++) {
                zeros.read(new byte[1]);
                if (n % 100 == 0) Thread.sleep(0);
            }
        } catch (IOException | InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }
}
