import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.Executors;
import java.util.function.Function;
import org.opwright.DeadlineExceededException;
import org.opwright.Graph;
import org.opwright.Operand;
import org.opwright.Result;
import org.opwright.ResultTooLargeException;
import org.opwright.Session;
import org.opwright.Tensor;
import org.opwright.Worker;
import org.opwright.WorkerException;
import org.opwright.ndarray.StdArrays;
import org.opwright.op.Ops;
import org.opwright.op.linalg.MatMul;
import org.opwright.types.TFloat32;
import org.opwright.types.TInt32;

/**
 * A recommender, over HTTP on this machine. A basket's taste is the mean embedding of its items,
 * and a candidate's score is its product with that. The table is a .npy file that every process
 * maps. docs/serving.md says how to run it.
 */
public final class Service implements AutoCloseable {
  private static final Duration DEADLINE = Duration.ofMillis(250);
  private static final int MOST_SHOWN = 10;

  final Worker worker;
  private final Graph graph;
  private final Session session;
  private final Operand<TInt32> items;
  private final Operand<TInt32> owners;
  private final Operand<TInt32> candidates;
  private final Operand<TInt32> count;
  private final Operand<TFloat32> tastes;
  private final Operand<TInt32> best;

  Service(TFloat32 embeddings, int processes) {
    worker =
        Worker.builder()
            .processes(processes)
            .queueCapacity(64)
            .timeout(Duration.ofSeconds(5))
            .maxResultBytes(16 << 20)
            .build();
    graph = new Graph(worker);
    session = new Session(graph);
    Ops tf = Ops.create(graph);
    items = tf.placeholder(TInt32.class);
    owners = tf.placeholder(TInt32.class);
    candidates = tf.placeholder(TInt32.class);
    count = tf.placeholder(TInt32.class);
    var table = tf.constant(embeddings);
    var rows = tf.constant(0);
    tastes = tf.sparse.sparseSegmentMean(table, items, owners);
    var scores =
        tf.linalg.matMul(tastes, tf.gather(table, candidates, rows), MatMul.transposeB(true));
    best = tf.gather(candidates, tf.nn.topK(scores, count).indices(), rows);

    // No request will wait for Python to start, or for a kernel to compile.
    ranking(new int[][] {{0}}, new int[] {0, 0}).warmUp();
  }

  /** Returns the best candidates for each basket, which one run scores and ranks. */
  int[][] recommend(int[][] baskets, int[] choices, Duration deadline) {
    try (Result result = ranking(baskets, choices).deadline(deadline).run()) {
      return StdArrays.array2dCopyOf(result.get(best));
    }
  }

  /** Returns a row for each basket. Any number of threads may call this. */
  float[][] tastes(int[][] baskets, Duration deadline) {
    try (Result result = feed(baskets).fetch(tastes).deadline(deadline).run()) {
      return StdArrays.array2dCopyOf(result.get(tastes));
    }
  }

  private Session.Runner ranking(int[][] baskets, int[] choices) {
    return feed(baskets)
        .feed(candidates, TInt32.vectorOf(choices))
        .feed(count, TInt32.scalarOf(Math.min(MOST_SHOWN, choices.length)))
        .fetch(best);
  }

  private Session.Runner feed(int[][] baskets) {
    int[] all = new int[Arrays.stream(baskets).mapToInt(basket -> basket.length).sum()];
    int[] whose = new int[all.length];
    for (int i = 0, at = 0; i < baskets.length; at += baskets[i++].length) {
      System.arraycopy(baskets[i], 0, all, at, baskets[i].length);
      Arrays.fill(whose, at, at + baskets[i].length, i);
    }
    return session.runner().feed(items, TInt32.vectorOf(all)).feed(owners, TInt32.vectorOf(whose));
  }

  /** The last list is the candidates, and the others are baskets. */
  private int[][] recommend(int[][] lists) {
    if (lists.length < 2) {
      throw new IllegalArgumentException("give a basket, and then the candidates");
    }
    return recommend(Arrays.copyOf(lists, lists.length - 1), lists[lists.length - 1], DEADLINE);
  }

  /** Answers a query such as {@code 0,1;2,3}, which is two lists of items. */
  private static void answer(HttpExchange exchange, Function<int[][], Object[]> work)
      throws IOException {
    try {
      int[][] lists =
          Arrays.stream(Objects.toString(exchange.getRequestURI().getQuery(), "").split(";"))
              .map(text -> Arrays.stream(text.split(",")).mapToInt(Integer::parseInt).toArray())
              .toArray(int[][]::new);
      reply(exchange, 200, Arrays.deepToString(work.apply(lists)));
    } catch (IllegalArgumentException | ResultTooLargeException mistake) {
      reply(exchange, 400, mistake.getMessage());
    } catch (DeadlineExceededException late) {
      reply(exchange, 504, "too slow");
    } catch (WorkerException busyOrLost) {
      reply(exchange, 503, "try again");
    } finally {
      exchange.close();
    }
  }

  private static void reply(HttpExchange exchange, int status, String text) throws IOException {
    byte[] body = (text + "\n").getBytes(UTF_8);
    exchange.getResponseHeaders().set("Content-Type", "text/plain; charset=utf-8");
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
  }

  @Override
  public void close() {
    session.close();
    graph.close();
    worker.close();
  }

  /** Takes the table's file, and a port or 0. */
  public static void main(String[] args) throws IOException {
    Service service = new Service(Tensor.map(TFloat32.class, Path.of(args[0])), 2);
    int port = Integer.parseInt(args[1]);
    var address = new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
    HttpServer server = HttpServer.create(address, 0);
    server.createContext("/tastes", asked -> answer(asked, x -> service.tastes(x, DEADLINE)));
    server.createContext("/recommend", asked -> answer(asked, service::recommend));
    server.setExecutor(Executors.newFixedThreadPool(128));
    server.start();
    System.out.println("listening on port " + server.getAddress().getPort());
  }
}
