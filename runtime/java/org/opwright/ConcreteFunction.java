package org.opwright;

import java.util.Objects;

/** The value of a {@code function} attr: a Python function that the worker imports. */
public final class ConcreteFunction {
  private final String reference;

  private ConcreteFunction(String reference) {
    this.reference = Objects.requireNonNull(reference, "reference");
  }

  /** Returns the function that is written {@code package.module:name}. */
  public static ConcreteFunction of(String reference) {
    return new ConcreteFunction(reference);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof ConcreteFunction function && reference.equals(function.reference);
  }

  @Override
  public int hashCode() {
    return reference.hashCode();
  }

  /** Returns {@code package.module:name}. */
  @Override
  public String toString() {
    return reference;
  }
}
