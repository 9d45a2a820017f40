import java.util.Arrays;

/**
 * Runs a program and asks for a full collection now and then, as `jcmd PID GC.run` would.
 *
 * Usage: Collect PERIOD_MS MAIN_CLASS [ARGUMENTS...]
 */
public class Collect {
    public static void main(String[] args) throws ReflectiveOperationException {
        long periodMs = Long.parseLong(args[0]);
        Thread collector = new Thread(() -> {
            try {
                while (true) {
                    Thread.sleep(periodMs);
                    System.gc();
                }
            } catch (InterruptedException e) {
                throw new IllegalStateException(e);
            }
        });
        collector.setDaemon(true);
        collector.start();
        Class.forName(args[1]).getMethod("main", String[].class)
            .invoke(null, (Object) Arrays.copyOfRange(args, 2, args.length));
    }
}
