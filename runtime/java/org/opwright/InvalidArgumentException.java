package org.opwright;

/** An argument has a dtype, shape or value that an op refuses. The session goes on working. */
public final class InvalidArgumentException extends IllegalArgumentException {
  private static final long serialVersionUID = 1;

  InvalidArgumentException(String message) {
    super(message);
  }
}
