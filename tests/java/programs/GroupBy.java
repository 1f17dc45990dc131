// A program on floats, written when SegmentReduce always kept its data's dtype.
import org.opwright.EagerSession;
import org.opwright.Graph;
import org.opwright.Operand;
import org.opwright.Output;
import org.opwright.Result;
import org.opwright.Session;
import org.opwright.op.Ops;
import org.opwright.op.math.SegmentReduce;
import org.opwright.op.math.SegmentSoftmax;
import org.opwright.types.TFloat32;
import org.opwright.types.TFloat64;
import org.opwright.types.TInt64;

public final class GroupBy {
  public static void main(String[] args) {
    try (EagerSession eager = EagerSession.create()) {
      Ops tf = Ops.create(eager);
      Operand<TFloat32> data = tf.constant(new float[] {1, 2, 8});
      Operand<TInt64> ids = tf.constant(new long[] {0, 0, 2});
      Operand<TFloat32> means = tf.math.segmentReduce(data, ids, "mean");
      SegmentReduce<TFloat32> peaks =
          SegmentReduce.create(
              tf.scope(), data, ids, "max", SegmentReduce.fillValue(tf.constant(-1f)).skipNan(true));
      SegmentSoftmax<TFloat32> weights = tf.math.segmentSoftmax(data, ids);
      System.out.println(means.asTensor().getFloat(0));
      System.out.println(peaks.output().asTensor().getFloat(1));
      System.out.println(tf.math.segmentReduce(data, ids, "sum").asTensor().getFloat(0));
      System.out.println(weights.asTensor().getFloat(2));
      System.out.println(tf.math.segmentArgMax(data, ids).asTensor().getLong(0));
    }
    try (Graph graph = new Graph(); Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      Output<TFloat64> spread =
          tf.math
              .segmentReduce(tf.constant(new double[] {1, 5}), tf.constant(new int[] {0, 0}), "std")
              .output();
      try (Result result = session.runner().fetch(spread).run()) {
        System.out.println(((TFloat64) result.get(0)).getDouble(0));
      }
    }
  }
}
