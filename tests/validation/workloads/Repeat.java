import java.lang.reflect.Method;
import java.util.Arrays;

/**
 * Runs a program several times in one JVM, which makes a steady run of one that is short.
 *
 * Usage: Repeat TIMES MAIN_CLASS [ARGUMENTS...]
 */
public class Repeat {
    public static void main(String[] args) throws ReflectiveOperationException {
        Method main = Class.forName(args[1]).getMethod("main", String[].class);
        for (int left = Integer.parseInt(args[0]); left > 0; left--) {
            main.invoke(null, (Object) Arrays.copyOfRange(args, 2, args.length));
        }
    }
}
