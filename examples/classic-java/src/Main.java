import com.example.classic.Operand;
import com.example.classic.Output;
import com.example.classic.Scope;
import com.example.classic.op.core.Union;
import com.example.classic.op.sparse.DenseToDenseSetOperation;
import java.util.Arrays;
import java.util.List;
import org.opwright.EagerSession;
import org.opwright.ndarray.Shape;
import org.opwright.types.TInt32;
import org.opwright.types.TInt64;

public final class Main {
  public static void main(String[] args) {
    try (EagerSession session = EagerSession.create()) {
      Scope scope = new Scope(session);
      Operand<Integer> a = twoSets(scope, 3, 1, 2, 5, 5, 6);
      Operand<Integer> b = twoSets(scope, 1, 3, 5, 7);

      DenseToDenseSetOperation<Integer> both =
          DenseToDenseSetOperation.create(
              scope, a, b, "intersection", DenseToDenseSetOperation.validateIndices(false));
      System.out.println("indices " + longs(both.resultIndices()));
      System.out.println("values " + ints(both.resultValues()));
      System.out.println("shape " + longs(both.resultShape()));
      System.out.println("union " + ints(Union.create(scope, List.of(a, b))));
    }
  }

  private static Operand<Integer> twoSets(Scope scope, int... members) {
    return scope.constant(TInt32.tensorOf(Shape.of(2, members.length / 2), members), Integer.class);
  }

  private static String ints(Operand<Integer> operand) {
    return Arrays.toString(((TInt32) operand.asOutput().tensor()).toArray());
  }

  private static String longs(Output<Long> output) {
    return Arrays.toString(((TInt64) output.tensor()).toArray());
  }
}
