package com.example.classic;

import org.opwright.Tensor;

/**
 * One of the runtime's outputs, under the boxed type of its elements.
 *
 * @param unwrapped what a {@code Session} fetches
 */
public record Output<T>(org.opwright.Output<?> unwrapped) implements Operand<T> {
  /** Returns the value, in an eager session. */
  public Tensor tensor() {
    return unwrapped.asTensor();
  }

  @Override
  public Output<T> asOutput() {
    return this;
  }
}
