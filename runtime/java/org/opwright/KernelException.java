package org.opwright;

/** A kernel failed, or ran out of memory. The worker lives on, and the session goes on working. */
public final class KernelException extends RuntimeException {
  private static final long serialVersionUID = 1;

  KernelException(String message) {
    super(message);
  }
}
