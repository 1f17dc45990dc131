import com.example.faulty.op.Ops;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.regex.Pattern;
import org.opwright.EagerSession;
import org.opwright.Graph;
import org.opwright.Operand;
import org.opwright.ResultTooLargeException;
import org.opwright.Session;
import org.opwright.Tensor;
import org.opwright.Worker;
import org.opwright.ndarray.Shape;
import org.opwright.types.TFloat32;
import org.opwright.types.TInt32;
import org.opwright.types.family.TType;

/** Shared memory, mapped files and large results. */
final class Sharing {
  private static final Pattern SHARED = Pattern.compile("/opwright-.*deleted");

  private static long privateMegabytes(long pid) throws IOException {
    String status = Files.readString(Path.of("/proc/" + pid + "/status"));
    return Long.parseLong(status.replaceAll("(?s).*RssAnon:\\s*(\\d+).*", "$1")) >> 10;
  }

  static Session.Runner rows(Session session, Operand<TFloat32> table, long... indices) {
    var tf = org.opwright.op.Ops.create(session.graph());
    var sum =
        tf.sparse.sparseSegmentSum(
            table, tf.constant(indices), tf.constant(new int[indices.length]));
    return session.runner().fetch(sum);
  }

  public static void aTableIsInNoProcessesOwnMemory() throws Exception {
    try (Worker worker = Worker.builder().processes(2).build()) {
      Session session = new Session(new Graph(worker));
      Ops tf = Ops.create(session.graph());
      TFloat32 table = TFloat32.tensorOf(Shape.of(1 << 20, 32), data -> data.setFloat(5, 9, 1));
      Session.Runner runner = rows(session, tf.constant(table), 9, 9);
      runner.warmUp();
      Checks.equal(10f, ((TFloat32) runner.run().get(0)).getFloat(0, 1));
      for (long pid : worker.pids()) {
        Checks.equal(true, !Checks.LINUX || privateMegabytes(pid) < 100);
      }
      table.setFloat(6, 9, 1);
      Checks.equal(10f, ((TFloat32) runner.run().get(0)).getFloat(0, 1));
    }
  }

  public static void aFeedThatAValueKeepsIsNotOverwrittenByTheNext() {
    Session session = new Session(new Graph());
    Ops tf = Ops.create(session.graph());
    var x = tf.placeholder(TInt32.class);
    var other = tf.placeholder(TInt32.class);
    var fed = tf.placeholder(TType.class);
    TInt32 first = TInt32.tensorOf(Shape.of(300_001), data -> data.setInt(1, 300_000));
    TInt32 second = TInt32.tensorOf(Shape.of(400_000), data -> data.setInt(2, 300_000));
    Tensor bag = session.runner().feed(x, first).fetch(tf.wrap(x)).run().get(0);
    var both = session.runner().fetch(tf.misbehave(x, "")).fetch(tf.misbehave(other, ""));
    for (TInt32[] feeds : new TInt32[][] {{second, first}, {first, second}}) {
      var result = both.feed(x, feeds[0]).feed(other, feeds[1]).run();
      Checks.equal(feeds, new Tensor[] {result.get(0), result.get(1)});
    }
    Checks.equal(first, session.runner().feed(fed, bag).fetch(tf.unwrap(fed)).run().get(0));
  }

  public static void aMappedFileKeepsItsValuesWhenItIsReplaced() throws Exception {
    if (Checks.WINDOWS) {
      return; // It refuses to replace a mapped file.
    }
    Path file = Files.write(Checks.scratch.resolve("table"), new byte[] {9, 9, 9, 9, 1, 0, 0, 0});
    TInt32 mapped = Tensor.map(TInt32.class, Shape.of(1), file, 4);
    Path next = Files.write(Checks.scratch.resolve("next"), new byte[8]);
    Files.move(next, file, StandardCopyOption.ATOMIC_MOVE);
    try (Worker worker = Worker.builder().build()) {
      Ops tf = Ops.create(EagerSession.create(worker));
      Checks.shows("[2]", tf.increment(tf.constant(mapped)).asTensor());
    }
    Checks.shows("[3]", Tensor.map(TInt32.class, Shape.of(1), file, 0).setInt(3, 0));
    Checks.equal(new byte[8], Files.readAllBytes(file));
    Checks.fails(
        IOException.class, () -> Tensor.map(TInt32.class, Shape.of(2), file, 4), "takes 8");
    Checks.fails(
        IllegalArgumentException.class, () -> Tensor.map(TInt32.class, Shape.of(1), file, 1), "4");
  }

  public static void aBadPathIsNamedInTheError() throws Exception {
    Path folder = Checks.scratch;
    TInt32 tensor = TInt32.vectorOf(1);
    String irregular = folder + " is not a regular file";
    Checks.fails(IOException.class, () -> Tensor.map(TInt32.class, folder), irregular);
    Checks.fails(
        IOException.class, () -> Tensor.map(TInt32.class, Shape.of(1), folder, 0), irregular);
    Checks.fails(IOException.class, () -> tensor.save(folder), irregular);
    for (Path parent : List.of(folder.resolve("absent"), Files.createFile(folder.resolve("x")))) {
      Path file = parent.resolve("table.npy");
      Checks.fails(NoSuchFileException.class, () -> tensor.save(file), file + ": there is no");
    }
  }

  private static long sharedMappings() throws IOException {
    Path maps = Path.of("/proc/self/maps");
    return !Checks.LINUX
        ? 0
        : Files.readAllLines(maps).stream().filter(SHARED.asPredicate()).count();
  }

  public static void aClosedTensorIsFreedWhenItsLastUserIs() throws Exception {
    long before = sharedMappings();
    TFloat32 table = TFloat32.tensorOf(Shape.of(1 << 19, 32), data -> data.setFloat(5, 0, 1));
    var raw = table.rawData();
    try (Graph graph = new Graph();
        Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      var fed = tf.placeholder(TFloat32.class);
      Session.Runner ofConstant = rows(session, tf.constant(table), 0);
      rows(session, fed, 0).feed(fed, table).warmUp();
      var later = rows(session, fed, 0).feed(fed, table).runAsync();
      table.close();
      Checks.equal(5f, ((TFloat32) later.join().get(0)).getFloat(0, 1));
      Checks.equal(5f, ((TFloat32) ofConstant.run().get(0)).getFloat(0, 1));
    }
    Checks.equal(true, sharedMappings() <= before + 1); // That of the buffer.
    Checks.equal(5f, raw.getFloat(4));
  }

  public static void closingUnderOtherThreadsGivesThemAnException() throws Exception {
    for (int round = 0; round < 4; round++) {
      TFloat32 table = TFloat32.tensorOf(Shape.of(16, 1 << 20));
      CountDownLatch started = new CountDownLatch(2);
      List<CompletableFuture<Void>> readers = new ArrayList<>();
      for (Runnable read : List.<Runnable>of(table.get(15)::toArray, () -> table.getFloat(9, 9))) {
        Checks.Action loop =
            () -> {
              for (started.countDown(); ; ) {
                read.run();
              }
            };
        Runnable check = () -> Checks.fails(IllegalStateException.class, loop, "closed");
        readers.add(CompletableFuture.runAsync(check, task -> new Thread(task).start()));
      }
      started.await();
      Thread.sleep(20);
      table.close();
      readers.forEach(CompletableFuture::join);
    }
  }

  public static void eagerSessionsOfOneWorkerShareOperands() {
    try (Worker other = Worker.builder().build()) {
      EagerSession model = EagerSession.create();
      var kept = Ops.create(model).increment(Ops.create(model).constant(1));
      for (int request = 0; request < 2; request++) {
        try (EagerSession session = EagerSession.create()) {
          Checks.shows("3", Ops.create(session).increment(kept).asTensor());
        }
      }
      Ops elsewhere = Ops.create(EagerSession.create(other));
      Checks.fails(IllegalArgumentException.class, () -> elsewhere.increment(kept), "worker");
      model.close();
      Checks.fails(IllegalStateException.class, () -> Ops.create().increment(kept), "closed");
    }
  }

  public static void aTableThatIsReplacedWhileItIsMappedIsOneTableEverywhere() throws Exception {
    if (!Checks.LINUX) {
      return;
    }
    Path file = Checks.scratch.resolve("table.npy");
    TInt32.tensorOf(Shape.of(1 << 18)).save(file);
    CompletableFuture<Void> publisher =
        CompletableFuture.runAsync(
            () -> {
              for (int version = 1; version < 40; version++) {
                try {
                  TInt32.tensorOf(Shape.of(1 << 18)).setInt(version, 0).save(file);
                } catch (IOException failure) {
                  throw new UncheckedIOException(failure);
                }
              }
            });
    try (Worker worker = Worker.builder().build()) {
      List<TInt32> tables = new ArrayList<>();
      do {
        tables.add(Tensor.map(TInt32.class, file));
      } while (!publisher.isDone() && tables.size() < 100);
      publisher.join();
      for (TInt32 table : tables) {
        try (table;
            EagerSession session = EagerSession.create(worker)) {
          Ops tf = Ops.create(session);
          Checks.equal(table.getInt(0) + 1, tf.increment(tf.constant(table)).asTensor().getInt(0));
        }
      }
      Checks.equal(0L, worker.stats().copies());
    }
  }

  public static void aMappedConstantMayPass2GiB() throws Exception {
    Path file = Checks.scratch.resolve("sparse");
    long rows = (5L << 30) / 8;
    try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
      out.seek(rows * 8 - 4);
      out.writeInt(Integer.reverseBytes(Float.floatToIntBits(3)));
    }
    TFloat32 table = Tensor.map(TFloat32.class, Shape.of(rows, 2), file, 0);
    Checks.equal(3f, table.getFloat(rows - 1, 1));
    Checks.fails(IllegalArgumentException.class, table::rawData, "2 GiB");
    try (Graph graph = new Graph()) {
      var constant = Ops.create(graph).constant(table);
      Checks.shows("[[0.0, 3.0]]", rows(new Session(graph), constant, 0, rows - 1).run().get(0));
    }
    if (!Checks.WINDOWS) { // which keeps a mapped file
      Files.delete(file);
    }
  }

  public static void aResultPastTheLimitIsRefusedAndStaysAnOperand() {
    try (Worker worker = Worker.builder().maxResultBytes(8000).build()) {
      var tf = com.example.reach.op.Ops.create(EagerSession.create(worker));
      var large = tf.fill(tf.constant(new long[] {2001}));
      Checks.fails(ResultTooLargeException.class, large::asTensor, "8004 bytes", "8000");
      Checks.equal(2000L, tf.fill(tf.constant(new long[] {2000})).asTensor().size());
      Checks.shows("2001.0", tf.math.rows.rowSum(large).asTensor());
    }
  }
}
