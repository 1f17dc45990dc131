package com.example.classic;

/**
 * What an op takes as an input.
 *
 * @param <T> the boxed type of the elements, such as {@code Long}
 */
public interface Operand<T> {
  Output<T> asOutput();
}
