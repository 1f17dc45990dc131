import com.example.faulty.op.Ops;
import com.example.faulty.op.core.Misbehave;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.opwright.DeadlineExceededException;
import org.opwright.EagerSession;
import org.opwright.Graph;
import org.opwright.InvalidArgumentException;
import org.opwright.QueueFullException;
import org.opwright.Result;
import org.opwright.Session;
import org.opwright.Worker;
import org.opwright.WorkerException;
import org.opwright.types.TInt32;
import org.opwright.types.family.TType;

/** Deadlines, the pool and warm-ups. Kernels wait for files, so that no check races a clock. */
final class Serving {
  private static final Duration SHORT = Duration.ofMillis(200);

  static Session.Runner runner(Session session, String how, Object path) {
    Ops tf = Ops.create(session.graph());
    return session.runner().fetch(tf.misbehave(tf.constant(7), how, Misbehave.path("" + path)));
  }

  private static Path gate(String name) {
    return Checks.scratch.resolve(name);
  }

  /** Returns the processes that have come to a gate. */
  private static Set<Long> arrived(String name) throws Exception {
    try (var files = Files.list(Checks.scratch)) {
      return files
          .map(file -> file.getFileName().toString())
          .filter(file -> file.startsWith(name + "."))
          .map(file -> Long.valueOf(file.substring(name.length() + 1)))
          .collect(Collectors.toSet());
    }
  }

  private static CompletableFuture<Result> stuck(Session session, String name) throws Exception {
    CompletableFuture<Result> future = runner(session, "wait", gate(name)).runAsync();
    Checks.await(() -> !arrived(name).isEmpty());
    return future;
  }

  private static Result finish(CompletableFuture<Result> future) throws Exception {
    try {
      return future.get();
    } catch (ExecutionException failure) {
      throw (Exception) failure.getCause();
    }
  }

  static void kill(long pid) {
    ProcessHandle.of(pid).ifPresent(ProcessHandle::destroyForcibly);
  }

  public static void importingHasItsOwnLimit() throws Exception {
    Files.writeString(gate("slow.py"), "import time; time.sleep(1.5)");
    Files.writeString(gate("endless.py"), "import time; time.sleep(120)");
    var builder = Worker.builder().timeout(Duration.ofSeconds(1));
    try (Worker worker = builder.build()) {
      var slow = runner(new Session(new Graph(worker)), "import", gate("slow"));
      Checks.shows("7", slow.run().get(0));
    }
    try (Worker worker = builder.setupTimeout(Duration.ofSeconds(3)).build()) {
      var endless = runner(new Session(new Graph(worker)), "import", gate("endless"));
      Checks.fails(WorkerException.class, endless::run, "3000 ms of getting ready");
    }
  }

  public static void aMissedDeadlineFailsOnlyItsCaller() throws Exception {
    try (Worker worker = Worker.builder().queueCapacity(1).build()) {
      Session session = new Session(new Graph(worker));
      Ops eager = Ops.create(EagerSession.create(worker));
      var kept = eager.increment(eager.constant(1));
      var slow = runner(session, "wait", gate("slow")).deadline(SHORT);
      Checks.fails(DeadlineExceededException.class, slow::run, "200 ms");
      CompletableFuture<Result> blocker = arrived("slow").isEmpty() ? stuck(session, "slow") : null;

      // Each of these leaves the queue's one place, and never runs.
      var late = runner(session, "wait", gate("late")).deadline(SHORT);
      Checks.fails(DeadlineExceededException.class, late::run, "waiting for a process");
      Checks.fails(DeadlineExceededException.class, () -> finish(late.runAsync()), "waiting");
      Checks.fails(DeadlineExceededException.class, late.deadline(Duration.ofSeconds(-1))::run);
      runner(session, "wait", gate("late")).runAsync().cancel(true);

      var patient = runner(session, "", "").runAsync();
      Checks.fails(QueueFullException.class, runner(session, "", "")::run, "room for 1 more");
      Checks.fails(QueueFullException.class, () -> finish(runner(session, "", "").runAsync()));
      Thread.sleep(2500); // A process that holds a result is not stopped, however long it takes.
      Files.createFile(gate("slow"));
      Checks.shows("7", finish(patient).get(0));
      Checks.equal(true, blocker == null || blocker.isDone());
      Checks.shows("3", eager.increment(kept).asTensor());
      Checks.equal(Set.of(), arrived("late"));
    }
  }

  public static void aRunThatNobodyWaitsForGivesWay() throws Exception {
    try (Worker worker = Worker.builder().build()) {
      Session session = new Session(new Graph(worker));
      stuck(session, "never").cancel(true);
      Checks.shows("7", runner(session, "", "").run().get(0));
      Checks.equal(false, arrived("never").contains(worker.pid().orElseThrow()));

      // The next process gets twice as long, in case every first run is slow.
      stuck(session, "first").cancel(true);
      stuck(session, "second").cancel(true);
      Thread.sleep(2500);
      Files.createFile(gate("second"));
      runner(session, "", "").run();
      Checks.equal(Set.copyOf(worker.pids()), arrived("second"));
    }
  }

  public static void aPoolOutlivesSlowAndKilledProcesses() throws Exception {
    try (Worker worker = Worker.builder().processes(2).build()) {
      Session session = new Session(new Graph(worker));
      runner(session, "wait", Files.createFile(gate("warm"))).warmUp();
      Checks.equal(Set.copyOf(worker.pids()), arrived("warm"));

      CompletableFuture<Result> doomed = stuck(session, "doomed");
      Checks.shows("7", runner(session, "", "").run().get(0));
      CompletableFuture<Result> spared = stuck(session, "spared");
      CompletableFuture<Result> queued = runner(session, "", "").runAsync();
      arrived("doomed").forEach(Serving::kill);
      Checks.fails(
          WorkerException.class, () -> finish(doomed), Checks.WINDOWS ? "status 1" : "signal 9");
      Checks.shows("7", finish(queued).get(0));
      Checks.equal(3, arrived("warm").size());
      Files.createFile(gate("spared"));
      Checks.shows("7", finish(spared).get(0));

      // One that dies while idle is replaced and warmed up with no request.
      kill(worker.pid().orElseThrow());
      Checks.await(() -> arrived("warm").size() == 4);

      // Opaque values are all in one process, whichever is free.
      Ops tf = Ops.create(session.graph());
      var bag = session.runner().fetch(tf.wrap(tf.constant(5))).run().get(0);
      var fed = tf.placeholder(TType.class);
      var unwrap = session.runner().feed(fed, bag).fetch(tf.unwrap(fed));
      for (var future : List.of(unwrap.runAsync(), unwrap.runAsync(), unwrap.runAsync())) {
        Checks.shows("5", finish(future).get(0));
      }
    }
  }

  public static void aFutureMayRunMoreAndItsFeedsMayChange() throws Exception {
    Session session = new Session(new Graph());
    Ops tf = Ops.create(session.graph());
    var x = tf.placeholder(TInt32.class);
    var y = tf.increment(x);
    TInt32 feed = TInt32.scalarOf(1);
    CompletableFuture<Result> blocker = stuck(session, "open");
    var twice =
        session.runner().feed(x, feed).fetch(y).runAsync()
            .thenApply(once -> session.runner().feed(x, once.get(y)).fetch(y).run());
    feed.setInt(50);
    Files.createFile(gate("open"));
    Checks.shows("3", finish(twice).get(0));
    Checks.shows("7", finish(blocker).get(0));
    var unfed = session.runner().fetch(y).runAsync();
    Checks.fails(InvalidArgumentException.class, () -> finish(unfed));
    Checks.fails(InvalidArgumentException.class, runner(session, "refuse", "")::warmUp);
  }

  public static void everyWaitingCallerLearnsThatNoProcessStarts() throws Exception {
    try (Worker worker = Worker.builder().processes(3).python("/no/such/python").build()) {
      var runner = runner(new Session(new Graph(worker)), "", "");
      for (int round = 0; round < 3; round++) {
        for (var future : List.of(runner.runAsync(), runner.runAsync())) {
          Checks.fails(WorkerException.class, () -> finish(future), "/no/such/python");
        }
      }
      Checks.fails(WorkerException.class, runner::warmUp, "/no/such/python");
    }
  }
}
