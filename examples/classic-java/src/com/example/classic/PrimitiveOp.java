package com.example.classic;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.opwright.Operation;
import org.opwright.types.TBool;
import org.opwright.types.TFloat32;
import org.opwright.types.TFloat64;
import org.opwright.types.TInt32;
import org.opwright.types.TInt64;
import org.opwright.types.TString;
import org.opwright.types.family.TType;

/** The base of the generated classes, which translates between their types and the runtime's. */
public abstract class PrimitiveOp implements Op {
  private static final Map<Class<?>, Class<? extends TType>> DTYPES =
      Map.of(
          Boolean.class, TBool.class,
          Integer.class, TInt32.class,
          Long.class, TInt64.class,
          Float.class, TFloat32.class,
          Double.class, TFloat64.class,
          String.class, TString.class);

  protected final Operation operation;

  protected PrimitiveOp(Operation operation) {
    this.operation = operation;
  }

  protected static Class<? extends TType> dtype(Class<?> boxed) {
    if (!DTYPES.containsKey(boxed)) {
      throw new IllegalArgumentException("no dtype has elements of " + boxed);
    }
    return DTYPES.get(boxed);
  }

  protected static List<?> dtype(List<Class<?>> boxed) {
    return boxed.stream().map(PrimitiveOp::dtype).toList();
  }

  protected static org.opwright.Output<?> unwrap(Operand<?> operand) {
    return operand.asOutput().unwrapped();
  }

  protected static List<org.opwright.Output<?>> unwrap(Iterable<? extends Operand<?>> operands) {
    List<org.opwright.Output<?>> outputs = new ArrayList<>();
    operands.forEach(operand -> outputs.add(unwrap(operand)));
    return outputs;
  }

  protected final <T> Output<T> output(String name) {
    return new Output<>(operation.output(name));
  }

  @SuppressWarnings("unchecked")
  protected final <O extends Output<?>> List<O> outputList(String name) {
    List<org.opwright.Output<?>> outputs = operation.outputList(name);
    return outputs.stream().map(output -> (O) new Output<>(output)).toList();
  }

  @Override
  public final boolean equals(Object other) {
    return other instanceof PrimitiveOp op && operation == op.operation;
  }

  @Override
  public final int hashCode() {
    return operation.hashCode();
  }

  @Override
  public final String toString() {
    return operation.toString();
  }
}
