import org.opwright.EagerSession;
import org.opwright.Worker;
import org.opwright.WorkerException;

/** Prints the result of one op, or why there is none. */
final class Probe {
  public static void main(String[] arguments) {
    try (Worker worker = Worker.builder().processes(Integer.getInteger("processes", 1)).build()) {
      var tf = com.example.demo.op.Ops.create(EagerSession.create(worker));
      System.out.println(tf.twice(tf.constant(new int[] {1, 2})).asTensor());
    } catch (WorkerException failure) {
      System.out.println(failure.getMessage());
    }
  }
}
