import com.example.newlib.op.Ops;
import com.example.newlib.op.core.Echo;
import com.example.newlib.op.core.Rows;
import com.example.newlib.op.layout.Concat;
import com.example.newlib.op.layout.Sum;
import com.example.newlib.op.linalg.Svd;
import java.util.List;
import org.opwright.Graph;
import org.opwright.GraphOperation;
import org.opwright.InvalidArgumentException;
import org.opwright.Operand;
import org.opwright.Session;
import org.opwright.ndarray.Shape;
import org.opwright.op.core.Placeholder;
import org.opwright.proto.DataType;
import org.opwright.types.TComplex64;
import org.opwright.types.TFloat32;
import org.opwright.types.TFloat64;
import org.opwright.types.TInt8;
import org.opwright.types.family.TFloating;
import org.opwright.types.family.TType;

final class Semantics {
  public static void promotedDtypesReachLaterOps() {
    try (Graph graph = new Graph()) {
      Ops tf = Ops.create(graph);
      var narrow = tf.placeholder(TFloat32.class, Placeholder.shape(Shape.of(-1, 3)));
      var wide = tf.constant(new double[] {1, 1, 1});
      Operand<TFloating> mixed = tf.special.betainc(narrow, wide, narrow);
      var flat = tf.layout.reshape(mixed, -1L);
      Checks.equal(TFloat64.class, flat.type());
      Checks.equal(Shape.of(-1, 3), mixed.shape());
      Checks.fails(InvalidArgumentException.class, () -> flat.y().expect(TFloat32.class));
      Checks.equal(DataType.DT_FLOAT, tf.special.logSumExp(narrow).y().dataType());

      var joined = tf.layout.concat(List.of(narrow, tf.placeholder(TComplex64.class)));
      Checks.equal(DataType.DT_COMPLEX64, new Concat.Inputs((GraphOperation) joined.op()).T);
      var unknown = tf.special.betainc(narrow, narrow, tf.placeholder(TType.class));
      Checks.equal(DataType.DT_INVALID, unknown.y().dataType());
      var wrong = tf.special.betainc(narrow, narrow, tf.constant("text"));
      Checks.fails(InvalidArgumentException.class, wrong::type, "cannot be promoted");
    }
  }

  public static void aPlainNumberGivesWayToATensor() {
    Ops tf = Ops.create();
    var x = tf.array(0.5f);
    Checks.equal(TFloat32.class, tf.special.betainc(x, tf.constant(2), tf.constant(.5)).type());
    Checks.equal(TFloat32.class, tf.special.betainc(x, 2, x).asTensor().type());
    Checks.equal(TFloat64.class, tf.special.betainc(x, tf.constant(TFloat64.class, 2), x).type());
    var one = tf.constant(1f);
    Checks.equal(TFloat32.class, tf.special.betainc(one, one, one).type());
    try (Graph graph = new Graph();
        Session session = new Session(graph)) {
      tf = Ops.create(graph);
      var two = tf.constant(2.0);
      var y = tf.special.betainc(tf.array(0.5f), two, 0.5);
      Checks.equal(TFloat32.class, y.type());
      Checks.equal(TFloat32.class, session.runner().fetch(y).run().get(0).type());
    }
  }

  public static void derivedDtypesFollowAttrs() {
    try (Graph graph = new Graph()) {
      Ops tf = Ops.create(graph);
      var x = tf.placeholder(TInt8.class, Placeholder.shape(Shape.of(2, 3)));
      Checks.equal(DataType.DT_INT64, tf.layout.sum(x).total().dataType());
      var sum = tf.layout.sum(x, Sum.dtype(TFloat32.class).axis(0L));
      Checks.equal(DataType.DT_FLOAT, sum.total().dataType());
      Checks.equal(Shape.of(3), sum.shape());
      Checks.equal(new long[] {0}, new Sum.Inputs((GraphOperation) sum.op()).axis);
      Checks.equal(DataType.DT_INT64, tf.rows().whole().dataType());
    }
  }

  public static void rulesCountListsAndSayWhatIsAbsent() {
    try (Graph graph = new Graph();
        Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      var x = tf.constant(new float[][] {{0, 5}, {7, 0}, {0, 0}});
      var indices = tf.layout.nonzero(tf.special.abs(x).y()).indices();
      Checks.equal(2, indices.size());
      Checks.equal(Shape.of(2), session.runner().fetch(indices.get(1)).run().get(0).shape());
      Checks.equal(DataType.DT_FLOAT, tf.rows(Rows.x(x)).rows().get(2).dataType());
      Checks.equal(List.of(), tf.rows(Rows.mode("none")).rows());
      Checks.fails(
          InvalidArgumentException.class,
          () -> tf.layout.nonzero(tf.placeholder(TFloat32.class)),
          "Nonzero: the list indices has rank(x) items, which is not known");
    }
    Ops inGraph = Ops.create(new Graph());
    Checks.fails(
        InvalidArgumentException.class, () -> inGraph.halvings(inGraph.constant(9)), "eager");
    Ops tf = Ops.create();
    Checks.equal(4, tf.halvings(tf.constant(9)).parts().size());
    var svd = tf.linalg.svd(tf.constant(new float[][] {{1}}), Svd.computeUv(false));
    Checks.equal(null, svd.U().asTensor());
  }

  public static void attrsArriveAsTheyWereGiven() {
    Ops tf = Ops.create();
    var echo = tf.echo(new int[][] {{1}, {}}, "s", Echo.c(0.1f).b((Long) null), Echo.d(1, 2.5));
    Checks.shows("((1,), ()) 's' None 0.1 (1.0, 2.5) [7]", echo.asTensor().getObject());
    Checks.fails(InvalidArgumentException.class, () -> tf.echo(new Object(), "s"), "free must be");
    Object[] endless = new Object[1];
    endless[0] = endless;
    Checks.fails(InvalidArgumentException.class, () -> Echo.c(endless), "64 deep");
  }
}
