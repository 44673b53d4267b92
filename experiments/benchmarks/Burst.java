import java.util.concurrent.locks.LockSupport;

/** {@code Burst N}: for each byte of input, N parks that return at once. Each passes two probes. */
public class Burst {
    public static void main(String[] args) throws Exception {
        int parks = Integer.parseInt(args[0]);
        System.out.println("ready");
        while (System.in.read() >= 0) {
            for (int park = 0; park < parks; park++) {
                LockSupport.unpark(Thread.currentThread());
                LockSupport.park();
            }
            System.out.println("done");
        }
    }
}
