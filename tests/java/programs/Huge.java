import com.example.faulty.op.Ops;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.opwright.Graph;
import org.opwright.Session;
import org.opwright.Worker;
import org.opwright.ndarray.Shape;
import org.opwright.types.TFloat32;

/** What takes gigabytes, or a compiler. */
final class Huge {
  public static void aConstantMayPass2GiB() {
    // Rows of three lie across the chunks that Java keeps a tensor in.
    float[] row = new float[3 << 20];
    row[row.length - 1] = 2;
    float[][] rows = new float[180][];
    java.util.Arrays.fill(rows, row);
    try (Graph graph = new Graph()) {
      var table = Ops.create(graph).constant(rows);
      TFloat32 sum = (TFloat32) Sharing.rows(new Session(graph), table, 85, 170, 179).run().get(0);
      Checks.equal(6f, sum.getFloat(0, row.length - 1));
      Checks.equal(0f, sum.getFloat(0, 0));
    }
  }

  public static void tablesThatAreDroppedDoNotPileUp() throws Exception {
    for (int i = 0; i < 40; i++) {
      TFloat32.tensorOf(Shape.of(16 << 20)).close();
    }
    long mapped =
        Files.readAllLines(Path.of("/proc/self/maps")).stream()
            .filter(line -> line.contains("/opwright-") && line.contains("deleted"))
            .count();
    Checks.equal(true, mapped < 25);
  }

  public static void compilingDoesNotCountAgainstTheTimeout() {
    Worker.Builder builder = Worker.builder().timeout(Duration.ofMillis(500));
    builder.environment("OPWRIGHT_BACKEND", "numba");
    try (Worker worker = builder.environment("OPWRIGHT_CACHE_DIR", "" + Checks.scratch).build()) {
      Session session = new Session(new Graph(worker));
      var table = Ops.create(session.graph()).constant(new float[][] {{1, 2}, {3, 4}});
      Checks.shows("[[4.0, 6.0]]", Sharing.rows(session, table, 0, 1).run().get(0));
    }
  }
}
