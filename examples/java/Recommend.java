import org.opwright.Graph;
import org.opwright.Result;
import org.opwright.Session;
import org.opwright.ndarray.Shape;
import org.opwright.op.Ops;
import org.opwright.op.core.Placeholder;
import org.opwright.types.TInt32;

/**
 * Describes each shopper by the mean embedding of what they bought. The table goes to the worker
 * once, and each run sends only the baskets.
 *
 * <pre>
 * make java
 * OPWRIGHT_PYTHON=.venv/bin/python java -cp build/opwright.jar:build/opwright-runtime.jar \
 *     examples/java/Recommend.java
 * </pre>
 */
public final class Recommend {
  public static void main(String[] args) {
    try (Graph graph = new Graph();
        Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      var table = tf.constant(new float[][] {{1, 0}, {0, 1}, {2, 2}, {4, 0}});
      var items = tf.placeholder(TInt32.class, Placeholder.shape(Shape.of(-1)));
      var shoppers = tf.placeholder(TInt32.class, Placeholder.shape(Shape.of(-1)));
      var tastes = tf.sparse.sparseSegmentMean(table, items, shoppers);
      System.out.println(tastes.shape()); // prints [-1, 2]

      // The first shopper bought items 0 and 1, and the second 2 and 3.
      try (Result result =
          session
              .runner()
              .feed(items, TInt32.vectorOf(0, 1, 2, 3))
              .feed(shoppers, TInt32.vectorOf(0, 0, 1, 1))
              .fetch(tastes)
              .run()) {
        System.out.println(result.get(tastes)); // prints [[0.5, 0.5], [3.0, 1.0]]
      }
    }
  }
}
