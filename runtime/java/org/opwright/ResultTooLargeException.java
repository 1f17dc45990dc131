package org.opwright;

/**
 * What was to be fetched is more than the heap has room for, or than the worker's {@code
 * maxResultBytes}. Nothing is lost, and it can still be an operand.
 */
public final class ResultTooLargeException extends RuntimeException {
  private static final long serialVersionUID = 1;

  ResultTooLargeException(long bytes, String reason) {
    super("a result of " + bytes + " bytes is too large to fetch: " + reason);
  }
}
