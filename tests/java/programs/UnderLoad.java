import com.example.faulty.op.Ops;
import com.example.faulty.op.core.Misbehave;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntConsumer;
import org.opwright.DeadlineExceededException;
import org.opwright.Graph;
import org.opwright.QueueFullException;
import org.opwright.Session;
import org.opwright.Worker;
import org.opwright.WorkerException;
import org.opwright.types.TInt32;

/** Sixteen callers on two processes. Every result that comes back must be its caller's own. */
final class UnderLoad {
  private static final int THREADS = 16;
  private static final int EACH = 100;

  /** Counts the outcomes by class. Runs with an even number get the deadline, if there is one. */
  private static Map<Class<?>, Integer> load(Worker worker, Duration deadline, IntConsumer before)
      throws Exception {
    Session session = new Session(new Graph(worker));
    Ops tf = Ops.create(session.graph());
    var x = tf.placeholder(TInt32.class);
    var y = tf.increment(tf.misbehave(x, "sleep", Misbehave.path("0.002")));
    session.runner().feed(x, TInt32.scalarOf(0)).fetch(y).warmUp();
    Map<Class<?>, Integer> outcomes = new ConcurrentHashMap<>();
    ExecutorService threads = Executors.newFixedThreadPool(THREADS);
    List<Future<?>> runs = new ArrayList<>();
    for (int i = 0; i < THREADS * EACH; i++) {
      int number = i;
      Session.Runner runner = session.runner().feed(x, TInt32.scalarOf(number)).fetch(y);
      boolean hurried = deadline != null && number % 2 == 0;
      runs.add(
          threads.submit(
              () -> {
                before.accept(number);
                try {
                  var result = (hurried ? runner.deadline(deadline) : runner).run();
                  Checks.equal(number + 1, result.get(y).getInt());
                  outcomes.merge(TInt32.class, 1, Integer::sum);
                } catch (WorkerException failure) {
                  Checks.equal(true, hurried || deadline == null);
                  outcomes.merge(failure.getClass(), 1, Integer::sum);
                }
              }));
    }
    threads.shutdown();
    for (Future<?> run : runs) {
      run.get();
    }
    session.runner().feed(x, TInt32.scalarOf(0)).fetch(y).run();
    session.close();
    return outcomes;
  }

  public static void missedDeadlinesCostNoOtherRunAndNoProcess() throws Exception {
    try (Worker worker = Worker.builder().processes(2).build()) {
      Serving.runner(new Session(new Graph(worker)), "", "").warmUp();
      List<Long> pids = worker.pids();
      var outcomes = load(worker, Duration.ofMillis(8), number -> {});
      Checks.equal(true, outcomes.remove(DeadlineExceededException.class) > 0);
      Checks.equal(List.of(TInt32.class), List.copyOf(outcomes.keySet()));
      Checks.equal(pids, worker.pids());
    }
  }

  public static void aFullQueueRefusesAndRecovers() throws Exception {
    try (Worker worker = Worker.builder().processes(2).queueCapacity(4).build()) {
      var outcomes = load(worker, null, number -> {});
      int refused = outcomes.get(QueueFullException.class);
      Checks.equal(THREADS * EACH - refused, outcomes.get(TInt32.class));
    }
    // With a place for every caller, none is refused.
    try (Worker worker = Worker.builder().processes(2).queueCapacity(THREADS - 2).build()) {
      Checks.equal(Map.of(TInt32.class, THREADS * EACH), load(worker, null, number -> {}));
    }
  }

  public static void eachKillCostsAtMostOneRun() throws Exception {
    try (Worker worker = Worker.builder().processes(2).build()) {
      // Only a process that has answered is killed: one that dies as it starts is another matter.
      IntConsumer killer =
          number -> {
            if (number % 400 == 200) {
              Ops tf = Ops.create(new Graph(worker));
              var pid = tf.inspect().pid();
              try (Session session = new Session((Graph) tf.scope().env())) {
                Serving.kill(session.runner().fetch(pid).run().get(pid).getLong());
              }
            }
          };
      var outcomes = load(worker, null, killer);
      int lost = outcomes.getOrDefault(WorkerException.class, 0);
      Checks.equal(true, lost <= 4);
      Checks.equal(THREADS * EACH - lost, outcomes.get(TInt32.class));
    }
  }
}
