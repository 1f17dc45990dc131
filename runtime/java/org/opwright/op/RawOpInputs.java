package org.opwright.op;

/**
 * The base of every {@code Inputs} class, which reads back what a graph operation was built from.
 *
 * @param <T> the op's class
 */
public abstract class RawOpInputs<T extends RawOp> {
  private final T outputs;

  /** Makes the inputs of an op. */
  protected RawOpInputs(T outputs) {
    this.outputs = outputs;
  }

  /** Returns the op, which has the outputs. */
  public final T getOutputs() {
    return outputs;
  }

  @Override
  public final boolean equals(Object other) {
    return other instanceof RawOpInputs<?> inputs && outputs.equals(inputs.outputs);
  }

  @Override
  public final int hashCode() {
    return outputs.hashCode();
  }

  @Override
  public final String toString() {
    return "inputs of " + outputs;
  }
}
