package org.opwright;

/**
 * The worker could not start, lacks the ops, timed out or was lost, or the caller was interrupted
 * while waiting for it. The next call starts a new worker if it needs one.
 */
public final class WorkerException extends RuntimeException {
  private static final long serialVersionUID = 1;

  WorkerException(String message) {
    super(message);
  }

  WorkerException(String message, Throwable cause) {
    super(message, cause);
  }
}
