import com.example.faulty.op.Ops;
import com.example.faulty.op.core.Misbehave;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Logger;
import org.opwright.Graph;
import org.opwright.Session;
import org.opwright.Worker;
import org.opwright.WorkerStats;

final class Watching {
  private static final Logger LOGGER = Logger.getLogger("org.opwright");

  public static void aWorkerCountsItsRunsAndLogsEachRestart() throws Exception {
    List<String> logged = new CopyOnWriteArrayList<>();
    LOGGER.setFilter(event -> !logged.add(event.getMessage()));
    try (Worker worker = Worker.builder().build()) {
      Session session = new Session(new Graph(worker));
      Ops tf = Ops.create(session.graph());
      Path pidFile = Checks.scratch.resolve("pid");
      var hang = tf.misbehave(tf.constant(7), "hang_once", Misbehave.path(pidFile.toString()));
      var first = session.runner().fetch(hang).runAsync();
      Checks.await(() -> Files.exists(pidFile));
      Session.Runner quick = session.runner().fetch(tf.increment(tf.constant(1)));
      var second = quick.runAsync();
      Checks.equal(new WorkerStats(1, 1, 0, 0, 0, 0, 0), worker.stats());

      long busy = kill(worker);
      Checks.fails(CompletionException.class, first::join);
      second.join();
      long idle = kill(worker);
      quick.run();
      Checks.equal(new WorkerStats(0, 0, 1, 3, 1, 2, 0), worker.stats());
      Checks.equal(2, logged.size());
      Checks.equal(true, logged.get(0).matches("(?s).*" + busy + ", which exited .* Misbehave.*"));
      Checks.equal(true, logged.get(1).contains(idle + ", which exited with status"));
    }
  }

  private static long kill(Worker worker) throws Exception {
    long pid = worker.pid().orElseThrow();
    ProcessHandle.of(pid).orElseThrow().destroyForcibly();
    Checks.await(() -> !worker.pids().contains(pid));
    return pid;
  }
}
