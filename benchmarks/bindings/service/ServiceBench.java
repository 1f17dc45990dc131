import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.opwright.ndarray.Shape;
import org.opwright.types.TFloat32;

/**
 * Calls examples/java/Service.java without its HTTP, in turns with a loop that does the same sums
 * in the JVM. Each thread makes its next request when it has the answer to its last.
 */
public final class ServiceBench {
  private static final int ROWS = 1 << 20;
  private static final int COLUMNS = 128;
  private static final int PROCESSES = 2;
  private static final int ROUNDS = 5;
  private static final Duration DEADLINE = Duration.ofMinutes(1);

  /** Enough that a request's rows have left the cache before it comes again. */
  private static final int BAGS_IN_ALL = 1 << 15;

  private static final ExecutorService THREADS = Executors.newCachedThreadPool();

  /** The requests of all rounds of one contestant. */
  private static final class Tally {
    final LongStream.Builder latencies = LongStream.builder();
    final List<Double> rates = new ArrayList<>();

    double rate() {
      return rates.stream().sorted().toList().get(rates.size() / 2);
    }

    String cells() {
      long[] nanos = latencies.build().sorted().toArray();
      return format(
          "%,.0f | %.2f | %.2f",
          rate(), nanos[nanos.length / 2] / 1e6, nanos[(int) (nanos.length * 0.99)] / 1e6);
    }
  }

  /** Takes the seconds of each turn, which by default is 1. */
  public static void main(String[] args) throws Exception {
    long turn = (long) (1e9 * (args.length > 0 ? Double.parseDouble(args[0]) : 1));
    Random random = new Random(0);
    float[] table = new float[ROWS * COLUMNS];
    for (int i = 0; i < table.length; i++) {
      table[i] = random.nextFloat();
    }
    try (Service service =
        new Service(TFloat32.tensorOf(Shape.of(ROWS, COLUMNS), table), PROCESSES)) {
      System.out.println(
          "| Bags | Threads | Requests/s | p50, ms | p99, ms"
              + " | Loop: requests/s | p50, ms | p99, ms | Ratio |");
      System.out.println("|---".repeat(9) + "|");
      for (int bags : new int[] {8, 256}) {
        int[][][] requests = requests(bags, random);
        Function<int[][], float[][]> served = baskets -> service.tastes(baskets, DEADLINE);
        Function<int[][], float[][]> looped = baskets -> loop(table, baskets);
        checkAgreement(served.apply(requests[0]), looped.apply(requests[0]));
        for (int threads : new int[] {1, 16}) {
          Tally ours = new Tally();
          Tally plain = new Tally();
          for (int round = -1; round < ROUNDS; round++) { // The first is for the JIT.
            load(served, requests, threads, turn, round < 0 ? new Tally() : ours);
            load(looped, requests, threads, turn, round < 0 ? new Tally() : plain);
          }
          System.out.println(
              format(
                  "| %d | %d | %s | %s | %.2f |",
                  bags, threads, ours.cells(), plain.cells(), ours.rate() / plain.rate()));
        }
      }
      showMemory(service.worker.pids());
    } finally {
      THREADS.shutdown();
    }
  }

  /** Bags have from 10 to 90 items, so requests differ in size as real ones do. */
  private static int[][][] requests(int bags, Random random) {
    int[][][] requests = new int[BAGS_IN_ALL / bags][bags][];
    for (int[][] request : requests) {
      Arrays.setAll(request, i -> random.ints(random.nextInt(10, 91), 0, ROWS).toArray());
    }
    return requests;
  }

  /** It copies each row first, since the JIT vectorises only a sum of arrays at one index. */
  private static float[][] loop(float[] table, int[][] baskets) {
    float[][] means = new float[baskets.length][COLUMNS];
    float[] row = new float[COLUMNS];
    for (int i = 0; i < baskets.length; i++) {
      float[] mean = means[i];
      for (int item : baskets[i]) {
        System.arraycopy(table, item * COLUMNS, row, 0, COLUMNS);
        for (int column = 0; column < COLUMNS; column++) {
          mean[column] += row[column];
        }
      }
      for (int column = 0; column < COLUMNS; column++) {
        mean[column] /= baskets[i].length;
      }
    }
    return means;
  }

  private static void checkAgreement(float[][] ours, float[][] plain) {
    for (int i = 0; i < plain.length; i++) {
      for (int column = 0; column < COLUMNS; column++) {
        if (!(Math.abs(ours[i][column] - plain[i][column]) < 1e-4)) {
          throw new AssertionError("the service and the loop differ in bag " + i);
        }
      }
    }
  }

  private static void load(
      Function<int[][], float[][]> call, int[][][] requests, int threads, long turn, Tally tally)
      throws Exception {
    long start = System.nanoTime();
    List<Callable<long[]>> callers = new ArrayList<>();
    for (int thread = 0; thread < threads; thread++) {
      int first = thread * requests.length / threads;
      callers.add(
          () -> {
            LongStream.Builder latencies = LongStream.builder();
            for (int i = first; System.nanoTime() - start < turn; i++) {
              long sent = System.nanoTime();
              if (Float.isNaN(call.apply(requests[i % requests.length])[0][0])) {
                throw new AssertionError("a mean is NaN");
              }
              latencies.add(System.nanoTime() - sent);
            }
            return latencies.build().toArray();
          });
    }
    List<Future<long[]>> finished = THREADS.invokeAll(callers);
    double seconds = (System.nanoTime() - start) / 1e9;
    long count = 0;
    for (Future<long[]> caller : finished) {
      Arrays.stream(caller.get()).forEach(tally.latencies);
      count += caller.get().length;
    }
    tally.rates.add(count / seconds);
  }

  /** Linux's proportional set size counts a page once, however many processes map it. */
  private static void showMemory(List<Long> workers) throws IOException {
    long shared = megabytes(ProcessHandle.current().pid(), "Pss_Shmem");
    List<Long> own = new ArrayList<>();
    for (long pid : workers) {
      shared += megabytes(pid, "Pss_Shmem");
      own.add(megabytes(pid, "Pss_Anon"));
    }
    System.out.println(
        format(
            "%nThe table is %d MiB. The JVM and its workers share %d MiB, and the workers have %s"
                + " MiB of their own.",
            (long) ROWS * COLUMNS * Float.BYTES >> 20, shared, own));
  }

  private static long megabytes(long pid, String field) throws IOException {
    String sizes = Files.readString(Path.of("/proc/" + pid + "/smaps_rollup"));
    return Long.parseLong(sizes.replaceAll("(?s).*" + field + ":\\s*(\\d+).*", "$1")) >> 10;
  }

  private static String format(String pattern, Object... values) {
    return String.format(Locale.ROOT, pattern, values);
  }
}
