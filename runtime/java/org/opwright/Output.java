package org.opwright;

import org.opwright.internal.Dtype;
import org.opwright.ndarray.Shape;
import org.opwright.proto.DataType;
import org.opwright.types.family.TType;

/**
 * One result of an operation.
 *
 * @param <T> the dtype
 */
public final class Output<T extends TType> implements Operand<T> {
  private final Operation operation;
  private final int index;
  private volatile Dtype dtype;

  /** An eager result or a constant; otherwise null. */
  final Value value;

  /** Null until it is known. */
  volatile Shape shape;

  Output(Operation operation, int index, Dtype dtype, Value value) {
    this.operation = operation;
    this.index = index;
    this.dtype = value == null ? dtype : value.dtype;
    this.value = value;
    this.shape = value == null ? null : value.shape;
  }

  /** Returns the position among the operation's outputs, where each item of a list counts. */
  public int index() {
    return index;
  }

  /** Returns the operation's name, a colon and the index. */
  public String name() {
    return operation.name() + ":" + index;
  }

  /** Returns the type of the elements. In a graph, the worker is asked for one that is derived. */
  public DataType dataType() {
    return settledDtype().dataType();
  }

  /**
   * Returns this output as one of the given dtype, where the signature could not say so.
   *
   * @throws InvalidArgumentException if it is known to have another
   */
  @SuppressWarnings("unchecked")
  public <U extends TType> Output<U> expect(Class<U> type) {
    if (settledDtype() != Dtype.UNKNOWN && !type.isAssignableFrom(dtype.tensorClass())) {
      throw new InvalidArgumentException(name() + " is " + dtype + ", not " + type.getSimpleName());
    }
    return (Output<U>) this;
  }

  @Override
  @SuppressWarnings("unchecked")
  public Class<T> type() {
    return (Class<T>) settledDtype().tensorClass();
  }

  @Override
  public Shape shape() {
    if (shape == null) {
      operation.inferShapes();
    }
    return shape;
  }

  @Override
  @SuppressWarnings("unchecked")
  public T asTensor() {
    if (env().isGraph()) {
      throw new IllegalStateException(name() + " is in a graph: fetch it with a Session");
    }
    env().checkOpen();
    return value == null ? null : (T) value.toTensor();
  }

  @Override
  public Output<T> asOutput() {
    return this;
  }

  @Override
  public Operation op() {
    return operation;
  }

  /** Returns as much as is known without asking the worker. */
  Dtype dtype() {
    return dtype;
  }

  boolean awaitsDtype() {
    return dtype == Dtype.UNKNOWN && operation instanceof GraphOperation x && x.awaitsDtypes();
  }

  Dtype settledDtype() {
    if (awaitsDtype()) {
      Inference.dtypes((GraphOperation) operation);
    }
    return dtype;
  }

  void settle(Dtype derived) {
    if (dtype == Dtype.UNKNOWN) {
      dtype = derived;
    }
  }

  boolean isLiteral() {
    return value != null && value.isLiteral;
  }

  /** Describes it. In an eager session it shows the values too, for which it fetches them. */
  @Override
  public String toString() {
    return "<" + operation.type() + " '" + name() + "' " + dtype + values() + ">";
  }

  private String values() {
    if (env().isGraph() || value == null || dtype == Dtype.OPAQUE) {
      return "";
    }
    try {
      env().checkOpen();
      return " " + value.show();
    } catch (IllegalStateException | WorkerException | ResultTooLargeException unavailable) {
      return " of shape " + shape;
    }
  }
}
