import java.io.BufferedReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.opwright.EagerSession;
import org.opwright.Graph;
import org.opwright.Operand;
import org.opwright.Session;
import org.opwright.ndarray.Shape;
import org.opwright.op.Ops;
import org.opwright.types.TFloat32;
import org.opwright.types.TInt32;

/**
 * Times the way from Java to the worker, beside a Python that only moves the same bytes through
 * the same kind of pipe. The two take turns, and each figure is a median.
 *
 * <p>Small calls vary their shapes. A ratio is the baseline's time over ours.
 */
public final class Bench {
  private static final int MB = 1 << 20;
  private static final int COLUMNS = 256;

  /** Each message starts with how many more bytes to read, and how many to write back. */
  private static final String ECHO =
      """
      import struct, sys
      source, sink = sys.stdin.buffer, sys.stdout.buffer
      room = memoryview(bytearray(256 << 20))
      while sizes := source.read(8):
          incoming, outgoing = struct.unpack(">ii", sizes)
          source.readinto(room[:incoming])
          sink.write(room[:outgoing])
          sink.flush()
      """;

  /** For each line that it reads, makes the benchmark's call and prints the nanoseconds. */
  private static final String DIRECT =
      """
      import sys, time, numpy as np, opwright
      data = np.ones((1 << 18, 256), np.float32)
      indices = np.arange(4096, dtype=np.int32) * 61
      ids = np.zeros(4096, np.int32)
      for _ in sys.stdin:
          start = time.perf_counter_ns()
          opwright.raw_ops.SparseSegmentSum(data=data, indices=indices, segment_ids=ids)
          print(time.perf_counter_ns() - start, flush=True)
      """;

  private interface Trial {
    long nanos() throws IOException;
  }

  public static void main(String[] args) throws IOException {
    Process echo = python(ECHO);
    Process direct = python(DIRECT);
    System.out.printf("%-34s %12s %12s %7s%n", "", "opwright", "baseline", "ratio");
    try (EagerSession eager = EagerSession.create()) {
      Ops tf = Ops.create(eager);
      var data = tf.constant(ones(16 * 1024));
      Iterator<int[]> bags = cycle(size -> new int[size]);
      Runnable call =
          () -> {
            var ids = tf.constant(bags.next());
            tf.sparse.sparseSegmentSum(data, ids, ids).asTensor().close();
          };
      compare("small eager call / echo", 20_000, timed(call), echo(echo, 512, 1150));
    }
    try (Graph graph = new Graph(); Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      var fed = tf.placeholder(TFloat32.class);
      var first = tf.constant(new int[] {0});
      var row = tf.sparse.sparseSegmentSum(fed, first, first);

      var items = tf.placeholder(TInt32.class);
      var bag = tf.sparse.sparseSegmentSum(tf.constant(ones(16 * 1024)), items, items);
      Iterator<TInt32> bags = cycle(size -> TInt32.tensorOf(Shape.of(size)));
      Runnable call = () -> session.runner().feed(items, bags.next()).fetch(bag).run().close();
      compare("small graph run / echo", 20_000, timed(call), echo(echo, 512, 1150));

      TFloat32 large = ones(256 * MB);
      Runnable send = () -> session.runner().feed(fed, large).fetch(row).run().close();
      compare("256 MB sent / echo", 7, timed(send), echo(echo, 256 * MB, 1150));

      // One row gives an output of many, and the others are zeros.
      var rows = tf.constant(32 * MB / Float.BYTES / COLUMNS);
      var many = tf.math.unsortedSegmentSum(tf.constant(ones(1024)), first, rows);
      Trial receive = fetch(session, many);
      compare("32 MB fetched / echo", 21, receive, echo(echo, 64, 32 * MB));

      int[] indices = new int[4096];
      Arrays.setAll(indices, i -> i * 61);
      var sum =
          tf.sparse.sparseSegmentSum(
              tf.constant(large), tf.constant(indices), tf.constant(new int[indices.length]));
      compare("call on 256 MB constant / Python", 200, fetch(session, sum), direct(direct));
    }
    echo.destroy();
    direct.destroy();
  }

  /** Gives inputs of 1 to 128 items, shuffled, for ever. */
  private static <T> Iterator<T> cycle(IntFunction<T> ofSize) {
    List<T> inputs = new Random(0).ints(1000, 1, 129).mapToObj(ofSize).toList();
    return Stream.iterate(0, i -> (i + 1) % inputs.size()).map(inputs::get).iterator();
  }

  private static TFloat32 ones(int bytes) {
    float[] values = new float[bytes / Float.BYTES];
    Arrays.fill(values, 1);
    return TFloat32.tensorOf(Shape.of(values.length / COLUMNS, COLUMNS), values);
  }

  private static Process python(String program) throws IOException {
    String python = System.getenv().getOrDefault("OPWRIGHT_PYTHON", "python3");
    return new ProcessBuilder(python, "-c", program)
        .redirectError(ProcessBuilder.Redirect.INHERIT)
        .start();
  }

  private static Trial timed(Runnable work) {
    return () -> {
      long start = System.nanoTime();
      work.run();
      return System.nanoTime() - start;
    };
  }

  private static Trial fetch(Session session, Operand<?> operand) {
    return timed(() -> session.runner().fetch(operand).run().close());
  }

  private static Trial echo(Process process, int sent, int received) {
    byte[] message = ByteBuffer.allocate(8 + sent).putInt(sent).putInt(received).array();
    byte[] answer = new byte[received];
    int chunk = 1 << 16;
    return timed(
        () -> {
          try {
            for (int at = 0; at < message.length; at += chunk) {
              process.getOutputStream().write(message, at, Math.min(chunk, message.length - at));
            }
            process.getOutputStream().flush();
            for (int at = 0; at < received; at += chunk) {
              process.getInputStream().readNBytes(answer, at, Math.min(chunk, received - at));
            }
          } catch (IOException failure) {
            throw new UncheckedIOException(failure);
          }
        });
  }

  private static Trial direct(Process process) {
    BufferedReader lines = process.inputReader();
    return () -> {
      process.getOutputStream().write('\n');
      process.getOutputStream().flush();
      return Long.parseLong(lines.readLine());
    };
  }

  /** Runs each in blocks, so that both meet the same load and neither cools the other's caches. */
  private static void compare(String label, int count, Trial ours, Trial baseline)
      throws IOException {
    long[][] nanos = new long[2][count];
    int block = Math.max(1, count / 20);
    for (int start = 0; start < count; start += block) {
      for (int side = 0; side < 2; side++) {
        for (int i = start; i < Math.min(count, start + block); i++) {
          nanos[side][i] = (side == 0 ? ours : baseline).nanos();
        }
      }
    }
    double a = median(nanos[0]);
    double b = median(nanos[1]);
    System.out.printf("%-34s %12s %12s %7.2f%n", label, shown(a), shown(b), b / a);
  }

  private static double median(long[] values) {
    Arrays.sort(values);
    return values[values.length / 2];
  }

  private static String shown(double nanos) {
    return nanos < 1e6 ? "%.0f us".formatted(nanos / 1e3) : "%.1f ms".formatted(nanos / 1e6);
  }
}
