import com.example.faulty.op.Ops;
import com.example.faulty.op.core.Misbehave;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import org.opwright.Graph;
import org.opwright.InvalidArgumentException;
import org.opwright.Operand;
import org.opwright.Session;
import org.opwright.ndarray.FloatNdArray;
import org.opwright.ndarray.Shape;
import org.opwright.op.math.SegmentSumV1;
import org.opwright.types.TBfloat16;
import org.opwright.types.TFloat16;
import org.opwright.types.TFloat32;
import org.opwright.types.family.TNumber;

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
      case "float16", "bfloat16" -> halves(args[0], Path.of(args[1]));
      case "large" -> dropLargeResults(tf);
      default -> grow(tf, args[0].equals("closed"));
    }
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
    } catch (OutOfMemoryError full) {
      System.out.println("OutOfMemoryError");
    }
    System.out.println(tf.math.affine(small, small).y().asTensor());
  }

  private static void halves(String dtype, Path folder) throws Exception {
    ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(folder.resolve("floats")));
    FloatBuffer floats = bytes.order(ByteOrder.LITTLE_ENDIAN).asFloatBuffer();
    Shape shape = Shape.of(floats.remaining());
    FloatNdArray tensor =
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
