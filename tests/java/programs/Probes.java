import com.example.faulty.op.Ops;
import com.example.faulty.op.core.Misbehave;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import org.opwright.Graph;
import org.opwright.InvalidArgumentException;
import org.opwright.Operand;
import org.opwright.ResultTooLargeException;
import org.opwright.Session;
import org.opwright.Tensor;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.index.Index;
import org.opwright.ndarray.index.Indices;
import org.opwright.op.math.SegmentSumV1;
import org.opwright.types.TBfloat16;
import org.opwright.types.TFloat16;
import org.opwright.types.TFloat32;
import org.opwright.types.family.TNumber;
import org.opwright.types.family.TType;

/** Does things whose outcome is judged from outside the JVM. */
final class Probes {
  public static void main(String[] args) throws Exception {
    Ops tf = Ops.create();
    switch (args[0]) {
      case "messages" -> messages();
      case "print" -> {
        System.out.println(tf.misbehave(tf.constant(7), "print").asTensor());
        tf.inspect();
      }
      case "hang" -> tf.misbehave(tf.constant(7), "hang_once", Misbehave.path(args[1]));
      case "hook" -> {
        Runnable printPid = () -> System.out.println(tf.inspect().pid().asTensor());
        printPid.run();
        Runtime.getRuntime().addShutdownHook(new Thread(printPid));
      }
      case "heap" -> heap();
      case "slices" -> Files.readAllLines(Path.of(args[1])).forEach(Probes::showSlice);
      case "npy" -> showFiles(tf, args);
      case "table" -> useTable(args[1]);
      case "float16", "bfloat16" -> halves(args[0], Path.of(args[1]));
      case "large" -> dropLargeResults(tf);
      default -> grow(tf, args[0].equals("closed"));
    }
  }

  private static void showSlice(String ranges) {
    Index[] indices =
        Arrays.stream(ranges.split(" "))
            .map(range -> Arrays.stream(range.split(":")).mapToLong(Long::parseLong).toArray())
            .map(parts -> Indices.slice(parts[0], parts[1], parts[2]))
            .toArray(Index[]::new);
    var view = Views.counting(3, 4, 5).slice(indices);
    System.out.println(view.shape() + Arrays.toString(view.toArray()));
  }

  private static void messages() {
    for (int kind = 0; kind < 3; kind++) {
      Graph graph = new Graph();
      for (Ops tf : new Ops[] {Ops.create(), Ops.create(graph)}) {
        var data = tf.constant(new float[] {1, 2});
        int[] ids = kind == 0 ? new int[] {1, 0} : new int[] {1};
        Operand<? extends TNumber> bad = kind < 2 ? tf.constant(ids) : data;
        try {
          var sum = SegmentSumV1.create(tf.scope(), data, bad);
          new Session(graph).runner().fetch(sum).run();
        } catch (InvalidArgumentException refusal) {
          System.out.println(refusal.getMessage());
        }
      }
    }
  }

  private static void heap() {
    var tf = com.example.reach.op.Ops.create();
    var small = tf.fill(tf.constant(new long[] {2}));
    try {
      tf.fill(tf.constant(new long[] {16 << 20})).asTensor();
    } catch (ResultTooLargeException refusal) {
      System.out.println(refusal.getMessage().replaceAll("has \\d+", "has N"));
    }
    System.out.println(tf.math.affine(small, small).y().asTensor());
  }

  private static void showFiles(Ops tf, String[] args) {
    for (int i = 1; i < args.length; i++) {
      try {
        TType mapped = Tensor.map(TType.class, Path.of(args[i]));
        mapped.save(Path.of(args[i] + ".saved"));
        TType back = tf.misbehave(tf.constant(mapped), "").asTensor();
        byte[] bytes = new byte[(int) back.numBytes()];
        back.rawData().get(bytes);
        String type = back.type().getSimpleName();
        String hex = HexFormat.of().formatHex(bytes);
        System.out.println(back.equals(mapped) + type + back.shape() + hex);
      } catch (IOException refusal) {
        System.out.println(refusal.getMessage());
      }
    }
  }

  /** Uses a large constant and a large feed, and then waits in a kernel for the file. */
  private static void useTable(String file) {
    Graph graph = new Graph();
    Ops tf = Ops.create(graph);
    var fed = tf.placeholder(TFloat32.class);
    TFloat32 table = TFloat32.tensorOf(Shape.of(16 << 20), data -> data.setFloat(3, 77));
    TFloat32 feed = TFloat32.tensorOf(Shape.of(1 << 20), data -> data.setFloat(4, 77));
    var runner = new Session(graph).runner().feed(fed, feed).fetch(tf.misbehave(fed, ""));
    var result = runner.fetch(tf.misbehave(tf.constant(table), "wait", Misbehave.path(file))).run();
    System.out.println(feed.equals(result.get(0)) && table.equals(result.get(1)));
  }

  private static void halves(String dtype, Path folder) throws Exception {
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(folder.resolve("floats")));
    FloatBuffer floats = bytes.order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
    Shape shape = Shape.of(floats.remaining());
    var tensor =
        dtype.equals("float16")
            ? TFloat16.tensorOf(shape, floats)
            : TBfloat16.tensorOf(shape, floats);
    byte[] stored = new byte[(int) tensor.numBytes()];
    tensor.rawData().get(stored);
    Files.write(folder.resolve("stored"), stored);
    tensor.copyTo(floats.clear());
    Files.write(folder.resolve("read"), bytes.array());
  }

  /** Makes too little garbage for the collector to run by itself. */
  private static void dropLargeResults(Ops tf) {
    var x = tf.constant(TFloat32.tensorOf(Shape.of(4 << 20)));
    for (int i = 0; i < 200; i++) {
      tf.misbehave(x, "");
      System.out.println(tf.inspect().residentBytes().asTensor());
    }
  }

  /** Prints the live heap and the worker's resident size after each tenth of the calls. */
  private static void grow(Ops tf, boolean close) {
    var x = tf.constant(TFloat32.tensorOf(Shape.of(2048)));
    for (int i = 1; i <= 100_000; i++) {
      var y = tf.misbehave(x, "");
      if (close) {
        y.asTensor().close();
      }
      if (i % 10_000 == 0) {
        long worker = tf.inspect().residentBytes().asTensor().getLong();
        System.gc();
        Runtime jvm = Runtime.getRuntime();
        System.out.println(jvm.totalMemory() - jvm.freeMemory() + " " + worker);
      }
    }
  }
}
