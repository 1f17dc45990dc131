import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Objects;
import java.util.concurrent.Callable;

/** Runs a class's public static methods, and prints the name of each one that passes. */
final class Checks {
  static final boolean WINDOWS = System.getProperty("os.name").startsWith("Windows");
  static final boolean LINUX = System.getProperty("os.name").equals("Linux");
  static Path scratch;

  interface Action {
    void run() throws Exception;
  }

  public static void main(String[] args) throws Exception {
    Method[] methods = Class.forName(args[0]).getDeclaredMethods();
    Arrays.sort(methods, Comparator.comparing(Method::getName));
    int status = 0;
    for (Method method : methods) {
      if (Modifier.isPublic(method.getModifiers())) {
        scratch = Files.createDirectory(Path.of(args[1], method.getName()));
        try {
          method.invoke(null);
          System.out.println(method.getName());
        } catch (InvocationTargetException failure) {
          failure.getCause().printStackTrace(System.out);
          status = 1;
        }
      }
    }
    System.exit(status);
  }

  static void equal(Object expected, Object actual) {
    if (!Objects.deepEquals(expected, actual)) {
      throw new AssertionError(Arrays.deepToString(new Object[] {expected, "but got", actual}));
    }
  }

  static void shows(String expected, Object actual) {
    equal(expected, String.valueOf(actual));
  }

  static void fails(Class<? extends Throwable> type, Action action, String... words) {
    try {
      action.run();
    } catch (Throwable thrown) {
      String message = String.valueOf(thrown.getMessage());
      if (type.isInstance(thrown) && Arrays.stream(words).allMatch(message::contains)) {
        return;
      }
      throw new AssertionError("expected " + type + " with " + Arrays.toString(words), thrown);
    }
    throw new AssertionError("expected " + type);
  }

  static void await(Callable<Boolean> condition) throws Exception {
    for (int tries = 0; !condition.call(); tries++) {
      if (tries == 3000) {
        throw new AssertionError("waited for a minute");
      }
      Thread.sleep(20);
    }
  }

  static boolean isAlive(long pid) {
    return ProcessHandle.of(pid).isPresent();
  }
}
