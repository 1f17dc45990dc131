package org.opwright.op.core;

import org.opwright.Operand;
import org.opwright.Operation;
import org.opwright.Output;
import org.opwright.op.RawOp;
import org.opwright.op.Scope;
import org.opwright.types.family.TType;

/**
 * An operand with a fixed value. The worker gets it when it is first used, and keeps it.
 *
 * @param <T> the dtype
 */
public final class Constant<T extends TType> extends RawOp implements Operand<T> {
  /** The type of the operation. */
  public static final String OP_NAME = "Const";

  /** Wraps an existing operation. */
  public Constant(Operation operation) {
    super(operation, OP_NAME);
  }

  /** Makes a constant of a tensor's present value. The tensor may then be changed or closed. */
  public static <T extends TType> Constant<T> create(Scope scope, T tensor) {
    return new Constant<>(scope.env().addConstant(scope.makeOpName(OP_NAME), tensor));
  }

  /** Makes a constant of a scalar that gives way where an op promotes, as a plain number does. */
  public static <T extends TType> Constant<T> literal(Scope scope, T scalar) {
    return new Constant<>(scope.env().addLiteral(scope.makeOpName(OP_NAME), scalar));
  }

  /** Returns the value. */
  public Output<T> output() {
    return operation.output(0);
  }

  @Override
  public Output<T> asOutput() {
    return output();
  }
}
