import com.example.reach.op.Ops;
import com.example.reach.op.array.Concat;
import com.example.reach.op.math.Affine;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.opwright.EagerSession;
import org.opwright.Graph;
import org.opwright.InvalidArgumentException;
import org.opwright.Operand;
import org.opwright.Result;
import org.opwright.Session;
import org.opwright.Tensor;
import org.opwright.internal.Dtype;
import org.opwright.ndarray.Shape;
import org.opwright.op.core.Placeholder;
import org.opwright.types.TFloat32;
import org.opwright.types.TFloat64;
import org.opwright.types.TInt32;
import org.opwright.types.TString;
import org.opwright.types.family.TType;

final class Running {
  private static Result fetch(Session session, Operand<?> operand) {
    return session.runner().fetch(operand).run();
  }

  public static void controlDependenciesRunFirst() {
    try (Graph graph = new Graph(); Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      var x = tf.placeholder(TInt32.class);
      Ops after = tf.withControlDependencies(tf.array.split(x, 2L), x).withSubScope("after");
      var y = after.math.affine(tf.array(1f), tf.constant(2f)).y();
      Checks.equal(Shape.of(1), y.shape());
      var runner = session.runner().fetch(y);
      Checks.fails(InvalidArgumentException.class, runner::run, "not fed");
      Checks.fails(InvalidArgumentException.class, runner.feed(x, TInt32.vectorOf(1))::run, "Split");
      Checks.shows("[2.0]", runner.feed(x, TInt32.vectorOf(1, 2)).run().get(0));

      Ops foreign = tf.withControlDependencies(Ops.create().constant(1));
      Checks.fails(InvalidArgumentException.class, () -> foreign.array.split(x, 1L), "another");
    }
  }

  public static void feedsAndFetches() {
    try (Graph graph = new Graph(); Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      var x = tf.withName("x").placeholder(TFloat32.class, Placeholder.shape(Shape.of(-1)));
      var doubled = tf.withName("doubled").math.affine(x, tf.constant(2f)).y();
      var halves = tf.withName("halves").array.split(doubled, 2L).parts();
      var runner = session.runner().feed("x", TFloat32.vectorOf(1, 2));
      Result result = runner.fetch("halves", 1).fetch(doubled).fetch(x).fetch("doubled:1").run();
      Checks.shows("[4.0]", result.get(0));
      Checks.shows("[2.0, 4.0]", result.get("doubled").orElseThrow());
      Checks.equal(2f, result.get(x).getFloat(1));
      Checks.equal(null, result.get(3));
      Checks.equal("halves:1", result.iterator().next().getKey());
      Checks.shows("[halves:1, doubled:0, x:0, doubled:1]", result.keySet());
      Checks.shows("[x]", session.runner().feed(x, result.get(x)).fetch("x").run().keySet());
      TFloat32 kept = result.get(doubled);
      result.close();
      Checks.fails(IllegalStateException.class, () -> kept.getFloat(0), "closed");

      // Feeding a later output cuts the placeholder off.
      runner = session.runner().feed(doubled, TFloat32.vectorOf(7, 8)).fetch(halves.get(0));
      Checks.shows("[7.0]", runner.run().get(0));

      Checks.fails(InvalidArgumentException.class, () -> fetch(session, doubled), "'x'", "not fed");
      Checks.fails(
          InvalidArgumentException.class,
          () -> session.runner().feed(x, TInt32.vectorOf(1)),
          "int32");
      Checks.fails(
          InvalidArgumentException.class,
          () -> session.runner().feed(x, TFloat32.scalarOf(1)),
          "[-1]");
      Checks.fails(InvalidArgumentException.class, () -> session.runner().fetch("halves:2"));
      Checks.fails(InvalidArgumentException.class, () -> fetch(session, Ops.create().constant(1)));
    }
  }

  public static void targetsRunAndOtherOpsDoNot() {
    try (Graph graph = new Graph(); Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      var failing = tf.assertOp(tf.constant(false));
      session.run(tf.assertOp(tf.constant(true)));
      session.run(tf.constant(1));
      Checks.fails(InvalidArgumentException.class, () -> session.run(failing), "Assert");
    }
  }

  public static void shapesFollowFromTheRules() {
    try (Graph graph = new Graph()) {
      Ops tf = Ops.create(graph);
      var x = tf.placeholder(TFloat32.class, Placeholder.shape(Shape.of(-1, 3)));
      var filled = tf.fill(tf.constant(new long[] {4, 2}));
      var joined = tf.array.concat(List.of(x, filled), Concat.axis(1L));
      Checks.equal(Shape.of(2, 5), tf.array.split(joined, 2L).parts().get(1).shape());
      Checks.equal(Shape.of(4, 2), filled.shape());
      Checks.equal(Shape.of(-1), tf.math.rows.rowSum(x).shape());
      Checks.equal(Shape.unknown(), tf.math.rows.rowSum(tf.placeholder(TFloat32.class)).shape());
      Checks.fails(InvalidArgumentException.class, tf.array.concat(List.of(x, filled))::shape);
    }
  }

  public static void aLongChainNeedsNoDeepStack() {
    try (Graph graph = new Graph(); Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      Operand<TFloat32> x = tf.constant(new float[] {3});
      for (int i = 0; i < 5000; i++) {
        x = tf.array.concat(List.of(x));
      }
      Checks.equal(Shape.of(1), x.shape());
      Checks.shows("[3.0]", fetch(session, x).get(0));
    }
  }

  public static void everyDtypeComesBackAsItWent() {
    var tf = com.example.faulty.op.Ops.create();
    Random random = new Random(0);
    for (Dtype dtype : Dtype.values()) {
      for (int rows : dtype.width() == 0 ? new int[0] : new int[] {0, 1, 40_000}) {
        Shape shape = Shape.of(rows, 2);
        byte[] bytes = new byte[rows * 2 * dtype.width()];
        if (dtype != Dtype.BOOL && dtype != Dtype.STRING) {
          random.nextBytes(bytes);
        }
        TType sent = Tensor.of(dtype.tensorClass(), shape, ByteBuffer.wrap(bytes));
        if (sent instanceof TString strings && rows > 0) {
          strings.setBytes(new byte[] {-1, 0}, 0, 1);
        }
        TType received = tf.misbehave(tf.constant(sent), "").asTensor();
        Checks.equal(sent.getClass(), received.getClass());
        Checks.equal(shape, received.shape());
        Checks.equal(sent.rawData(), received.rawData());
      }
    }
  }

  public static void aFloatAttrMeansWhatWasWritten() {
    Ops tf = Ops.create();
    var clipped = tf.math.affine(tf.constant(1.0), tf.constant(1.0), Affine.limit(0.1f));
    Checks.equal(0.1, clipped.y().asTensor().getDouble());
  }

  public static void anEagerResultOutlivesItsTensorButNotItsSession() {
    EagerSession session = EagerSession.create();
    Ops tf = Ops.create(session);
    var ones = tf.fill(tf.constant(new long[] {5000}));
    ones.asTensor().close();
    var sum = tf.math.rows.rowSum(ones);
    TFloat32 total = sum.asTensor();
    Checks.equal(null, tf.math.affine(sum, sum).clipped().asTensor());
    session.close();
    Checks.equal(5000f, total.getFloat());
    Checks.fails(IllegalStateException.class, sum::asTensor, "closed");
    Checks.fails(IllegalStateException.class, () -> tf.constant(1), "closed");
  }

  public static void opaqueValuesStayInTheWorker() {
    try (Graph graph = new Graph(); Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      Tensor box = fetch(session, tf.box.pack(tf.constant(new double[] {5, 6}))).get(0);
      Checks.equal(Shape.of(2), box.shape());
      Checks.fails(IllegalStateException.class, box::rawData, "opaque");
      var fed = tf.placeholder(TType.class);
      var picked = tf.box.pick(fed, tf.constant(new int[] {1}), TFloat64.class);
      Session.Runner runner = session.runner().feed(fed, box).fetch(picked);
      Checks.shows("[6.0]", runner.run().get(0));
      var constant =
          tf.box.pick(tf.constant((TType) box), tf.constant(new int[] {0}), TFloat64.class);
      box.close();
      Checks.fails(IllegalStateException.class, runner::run, "closed");
      Checks.shows("[5.0]", fetch(session, constant).get(0));
    }
  }

  public static void oneGraphUsesTwoProjects() {
    try (Graph graph = new Graph(); Session session = new Session(graph)) {
      Ops reach = Ops.create(graph);
      var awkward = com.example.awkward.op.Ops.create(reach.scope());
      var ones = reach.fill(awkward.constant(new long[] {2}));
      Checks.shows("[3.0, 3.0]", fetch(session, awkward.text.string(ones, ones, ones)).get(0));
    }
  }

  public static void threadsShareSessions() throws Exception {
    ExecutorService threads = Executors.newFixedThreadPool(8);
    try (Graph graph = new Graph(); Session session = new Session(graph)) {
      List<Callable<Void>> tasks = new ArrayList<>();
      var shared = Ops.create().fill(Ops.create().constant(new long[] {2000}));
      for (int i = 0; i < 200; i++) {
        float factor = i;
        tasks.add(
            () -> {
              Ops tf = Ops.create(graph);
              var x = tf.placeholder(TFloat32.class);
              var y = tf.math.affine(x, tf.constant(factor)).y();
              Result result = session.runner().feed(x, TFloat32.scalarOf(2)).fetch(y).run();
              Checks.equal(2 * factor, result.get(y).getFloat());
              shared.asTensor().close();
              Checks.equal(2000f, Ops.create().math.rows.rowSum(shared).asTensor().getFloat());
              return null;
            });
      }
      for (Future<Void> task : threads.invokeAll(tasks)) {
        task.get();
      }
    } finally {
      threads.shutdown();
    }
  }

  public static void aClosedSessionRefusesToRun() {
    Graph graph = new Graph();
    Session session = new Session(graph);
    Session other = new Session(graph);
    Session.Runner runner = session.runner().fetch(Ops.create(graph).constant(1));
    session.close();
    Checks.fails(IllegalStateException.class, runner::run, "session is closed");
    graph.close();
    Checks.fails(IllegalStateException.class, other::runner, "graph is closed");
  }
}
