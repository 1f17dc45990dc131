import com.example.faulty.op.Ops;
import com.example.faulty.op.core.Misbehave;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.opwright.EagerSession;
import org.opwright.Graph;
import org.opwright.InvalidArgumentException;
import org.opwright.KernelException;
import org.opwright.Operand;
import org.opwright.Session;
import org.opwright.Worker;
import org.opwright.WorkerException;
import org.opwright.ndarray.Shape;
import org.opwright.types.TFloat32;
import org.opwright.types.TInt32;

final class Faults {
  private static Path pidFile() {
    return Checks.scratch.resolve("pid");
  }

  private static Operand<TInt32> misbehave(Ops tf, String how) {
    return tf.misbehave(tf.constant(7), how, Misbehave.path(pidFile().toString()));
  }

  /** Starts a call that hangs in its kernel, and returns once it does. */
  private static FutureTask<Void> hanging(Runnable call) throws Exception {
    FutureTask<Void> task = new FutureTask<>(call, null);
    new Thread(task).start();
    Checks.await(() -> Files.exists(pidFile()));
    return task;
  }

  private static void finish(FutureTask<Void> task) throws Exception {
    try {
      task.get();
    } catch (ExecutionException failure) {
      throw (Exception) failure.getCause();
    }
  }

  private static long residentMegabytes(Worker worker) throws Exception {
    String statm = Files.readString(Path.of("/proc/" + worker.pid().orElseThrow() + "/statm"));
    return Long.parseLong(statm.split(" ")[1]) / 256;
  }

  public static void aKernelThatRaisesLeavesTheWorkerRunning() {
    Ops tf = Ops.create();
    long pid = tf.inspect().pid().asTensor().getLong();
    Checks.fails(
        KernelException.class,
        () -> misbehave(tf, "raise"),
        "Misbehave: KeyError",
        "gr\u00f6\u00dfer \ud83d\ude00",
        "faulty_kernels.py");
    Checks.fails(InvalidArgumentException.class, () -> misbehave(tf, "refuse"), "x will not do");
    Checks.fails(UnsupportedOperationException.class, tf::unwritten, "Unwritten");
    Checks.shows("7", misbehave(tf, "interrupt").asTensor());
    Checks.equal(pid, Worker.getDefault().pid().orElseThrow());
  }

  public static void aKernelThatExitsIsReportedAndReplaced() throws Exception {
    Ops tf = Ops.create();
    var constant = tf.constant(1);
    var result = tf.increment(constant);
    Checks.fails(
        WorkerException.class, () -> misbehave(tf, "exit"), "status 3", "Misbehave", "last words");
    Checks.fails(WorkerException.class, () -> tf.increment(result), "lost");
    Checks.shows("2", tf.increment(constant).asTensor());
    String crash = Checks.WINDOWS ? "Segmentation fault" : "signal 11";
    Checks.fails(WorkerException.class, () -> misbehave(tf, "segfault"), crash, "misbehave");
    if (Checks.WINDOWS) {
      return; // It has no fork.
    }
    try {
      Checks.fails(WorkerException.class, () -> misbehave(tf, "fork_and_exit"), "status 5");
    } finally {
      Files.createFile(pidFile());
    }
  }

  public static void aGraphRunsAgainAfterItsWorkerIsKilled() throws Exception {
    try (Graph graph = new Graph(); Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      var path = Misbehave.path(pidFile().toString());
      var y = tf.increment(tf.misbehave(tf.increment(tf.constant(5)), "hang_once", path));
      FutureTask<Void> call = hanging(() -> session.runner().fetch(y).run());
      ProcessHandle.of(Worker.getDefault().pid().orElseThrow()).orElseThrow().destroyForcibly();
      String killed = Checks.WINDOWS ? "status 1" : "signal 9";
      Checks.fails(WorkerException.class, () -> finish(call), killed, "running Misbehave");
      Checks.shows("7", session.runner().fetch(y).run().get(0));

      // One that dies between calls is replaced without an error.
      ProcessHandle.of(Worker.getDefault().pid().orElseThrow()).orElseThrow().destroyForcibly();
      Checks.await(() -> Worker.getDefault().pid().isEmpty());
      Checks.shows("7", session.runner().fetch(y).run().get(0));
    }
  }

  public static void aTimeoutReplacesTheProcess() throws Exception {
    try (Worker worker = Worker.builder().timeout(Duration.ofSeconds(2)).build()) {
      Ops tf = Ops.create(EagerSession.create(worker));
      Checks.fails(
          WorkerException.class, () -> misbehave(tf, "hang_once"), "timed out", "Misbehave");
      Checks.equal(false, Checks.isAlive(Long.parseLong(Files.readString(pidFile()))));
      Checks.shows("7", misbehave(tf, "hang_once").asTensor());
    }
  }

  public static void workersRunInParallelAndCloseInMidCall() throws Exception {
    Worker worker = Worker.builder().threads(3).build();
    Ops tf = Ops.create(EagerSession.create(worker));
    Checks.equal("3", tf.inspect().threads().asTensor().getObject());
    FutureTask<Void> call = hanging(() -> misbehave(tf, "hang_once"));
    Checks.shows("7", misbehave(Ops.create(), "").asTensor());
    long pid = worker.pid().orElseThrow();
    worker.close();
    Checks.equal(false, Checks.isAlive(pid));
    Checks.fails(WorkerException.class, () -> finish(call), "closed");
    Checks.fails(IllegalStateException.class, tf::inspect, "closed");
  }

  public static void anInterruptedCallerLeavesAtOnce() throws Exception {
    try (Worker worker = Worker.builder().build()) {
      Ops tf = Ops.create(EagerSession.create(worker));
      var kept = tf.increment(tf.constant(1));
      for (int i = 0; i < 1000; i++) {
        Thread interrupter = new Thread(Thread.currentThread()::interrupt);
        if (i % 100 == 99) {
          interrupter.start();
        }
        try {
          Checks.equal(i + 1, tf.increment(tf.constant(i)).asTensor().getInt());
        } catch (WorkerException interrupted) {
          Checks.equal(InterruptedException.class, interrupted.getCause().getClass());
        }
        while (interrupter.isAlive()) {
          Thread.yield();
        }
        Checks.equal(i % 100 == 99, Thread.interrupted());
      }
      Checks.shows("3", tf.increment(kept).asTensor());

      // A slow call ends the run of quick ones.
      tf.increment(tf.constant(new int[1 << 23]));
      Thread caller = Thread.currentThread();
      new Thread(
              new FutureTask<>(
                  () -> {
                    Checks.await(() -> Files.exists(pidFile()));
                    caller.interrupt();
                    return null;
                  }))
          .start();
      Checks.fails(WorkerException.class, () -> misbehave(tf, "hang_once"), "interrupted");
      Checks.equal(true, Thread.interrupted());
    }
  }

  public static void aForgottenWorkerEnds() throws Exception {
    Ops[] tf = {Ops.create(EagerSession.create(Worker.builder().build()))};
    long pid = tf[0].inspect().pid().asTensor().getLong();
    tf[0] = null;
    Checks.await(
        () -> {
          System.gc();
          return !Checks.isAlive(pid);
        });
  }

  public static void closingFreesTheWorkersMemoryWithoutAnotherCall() throws Exception {
    if (!Checks.LINUX) {
      return; // Only there can another process's memory be read from a file.
    }
    EagerSession session = EagerSession.create();
    Ops tf = Ops.create(session);
    var held = tf.misbehave(tf.constant(TFloat32.tensorOf(Shape.of(16 << 20))), "");
    long before = residentMegabytes(Worker.getDefault());
    session.close();
    Checks.await(() -> residentMegabytes(Worker.getDefault()) < before - 100);
    Checks.equal(Shape.of(16 << 20), held.shape());
  }
}
