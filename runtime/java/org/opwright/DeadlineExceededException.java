package org.opwright;

/** A run missed its own deadline, or its process passed one of the worker's timeouts. */
public final class DeadlineExceededException extends WorkerException {
  private static final long serialVersionUID = 1;

  DeadlineExceededException(String message) {
    super(message);
  }
}
