package org.opwright.op.core;

import org.opwright.Operand;
import org.opwright.Operation;
import org.opwright.Output;
import org.opwright.ndarray.Shape;
import org.opwright.op.RawOp;
import org.opwright.op.Scope;
import org.opwright.types.family.TType;

/**
 * An operand of a graph whose value is fed at each run.
 *
 * @param <T> the dtype
 */
public final class Placeholder<T extends TType> extends RawOp implements Operand<T> {
  /** The type of the operation. */
  public static final String OP_NAME = "Placeholder";

  /** Wraps an existing operation. */
  public Placeholder(Operation operation) {
    super(operation, OP_NAME);
  }

  /** Makes a placeholder. One of {@code TType.class} takes any value, even an opaque one. */
  public static <T extends TType> Placeholder<T> create(
      Scope scope, Class<T> dtype, Options... options) {
    Shape shape = options.length == 0 ? Shape.unknown() : options[options.length - 1].shape;
    return new Placeholder<>(scope.env().addPlaceholder(scope.makeOpName(OP_NAME), dtype, shape));
  }

  /** Sets the shape that fed tensors must fit. It is unknown by default. */
  public static Options shape(Shape shape) {
    return new Options().shape(shape);
  }

  /** Returns the value that is fed. */
  public Output<T> output() {
    return operation.output(0);
  }

  @Override
  public Output<T> asOutput() {
    return output();
  }

  /** The optional arguments of a placeholder. */
  public static class Options {
    private Shape shape;

    private Options() {}

    /** Sets the shape that fed tensors must fit. */
    public Options shape(Shape shape) {
      this.shape = shape;
      return this;
    }
  }
}
