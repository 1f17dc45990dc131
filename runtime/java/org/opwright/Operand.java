package org.opwright;

import org.opwright.ndarray.Shape;
import org.opwright.ndarray.Shaped;
import org.opwright.op.Op;
import org.opwright.types.family.TType;

/**
 * What an op takes as an input: an {@link Output}, or an op that has only one.
 *
 * @param <T> the dtype
 */
public interface Operand<T extends TType> extends Op, Shaped {
  /** Returns the output that this stands for. */
  Output<T> asOutput();

  /**
   * Returns the value in an eager session, or null for an optional output that is absent. Each
   * call returns a tensor of its own. Closing it frees the worker's copy.
   *
   * @throws IllegalStateException in a graph, or if the session is closed
   */
  default T asTensor() {
    return asOutput().asTensor();
  }

  /** Returns the dtype's class, or {@code TType.class} if it is opaque or not known yet. */
  default Class<T> type() {
    return asOutput().type();
  }

  /**
   * Returns the shape. In a graph it is known as far as the specs' rules give it, and the first
   * call asks the worker.
   *
   * @throws InvalidArgumentException if the shapes so far break a rule
   */
  @Override
  default Shape shape() {
    return asOutput().shape();
  }
}
