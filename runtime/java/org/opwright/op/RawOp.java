package org.opwright.op;

import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.opwright.Operation;

/** The base of every op class. Two are equal when they wrap the same operation. */
public abstract class RawOp implements Op {
  /** The operation that this wraps. */
  protected final Operation operation;

  /** Wraps an operation, which must be of the given type. */
  protected RawOp(Operation operation, String requiredType) {
    if (!operation.type().equals(requiredType)) {
      throw new IllegalArgumentException("expected a " + requiredType + ", got " + operation);
    }
    this.operation = operation;
  }

  @Override
  public final Operation op() {
    return operation;
  }

  @Override
  public final boolean equals(Object other) {
    return other instanceof RawOp raw && operation == raw.operation;
  }

  @Override
  public final int hashCode() {
    return operation.hashCode();
  }

  /** Describes the operation or, in an eager session, its outputs with their values. */
  @Override
  public final String toString() {
    if (operation.env().isGraph() || operation.numOutputs() == 0) {
      return operation.toString();
    }
    return IntStream.range(0, operation.numOutputs())
        .mapToObj(index -> operation.output(index).toString())
        .collect(Collectors.joining(", "));
  }
}
