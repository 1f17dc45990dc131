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
import org.opwright.DeadlineExceededException;
import org.opwright.Graph;
import org.opwright.InvalidArgumentException;
import org.opwright.Operand;
import org.opwright.Result;
import org.opwright.Session;
import org.opwright.Tensor;
import org.opwright.Worker;
import org.opwright.WorkerException;
import org.opwright.ndarray.StdArrays;
import org.opwright.op.Ops;
import org.opwright.types.TFloat32;
import org.opwright.types.TInt32;

/**
 * Serves the mean embedding of each basket of items, over HTTP on this machine. The table is a
 * .npy file that every process maps. docs/serving.md says how to run it.
 */
public final class Service implements AutoCloseable {
  private static final Duration DEADLINE = Duration.ofMillis(250);

  final Worker worker;
  private final Graph graph;
  private final Session session;
  private final Operand<TInt32> items;
  private final Operand<TInt32> owners;
  private final Operand<TFloat32> tastes;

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
    tastes = tf.sparse.sparseSegmentMean(tf.constant(embeddings), items, owners);

    // No request will wait for Python to start, or for a kernel to compile.
    feed(new int[][] {{0}}).fetch(tastes).warmUp();
  }

  /** Returns a row for each basket. Any number of threads may call this. */
  float[][] tastes(int[][] baskets, Duration deadline) {
    try (Result result = feed(baskets).fetch(tastes).deadline(deadline).run()) {
      return StdArrays.array2dCopyOf(result.get(tastes));
    }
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

  /** Answers a query such as {@code 0,1;2,3}, which is two baskets. */
  private void answer(HttpExchange exchange) throws IOException {
    try {
      int[][] baskets =
          Arrays.stream(Objects.toString(exchange.getRequestURI().getQuery(), "").split(";"))
              .map(text -> Arrays.stream(text.split(",")).mapToInt(Integer::parseInt).toArray())
              .toArray(int[][]::new);
      reply(exchange, 200, Arrays.deepToString(tastes(baskets, DEADLINE)));
    } catch (NumberFormatException | InvalidArgumentException mistake) {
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
    server.createContext("/tastes", service::answer);
    server.setExecutor(Executors.newFixedThreadPool(128));
    server.start();
    System.out.println("listening on port " + server.getAddress().getPort());
  }
}
