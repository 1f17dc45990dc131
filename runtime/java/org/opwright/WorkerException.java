package org.opwright;

/**
 * The worker could not start, lacks the ops, is too busy, ran out of time or was lost, or the
 * caller was interrupted while waiting for it. A process that is lost is replaced.
 */
public sealed class WorkerException extends RuntimeException
    permits DeadlineExceededException, QueueFullException {
  private static final long serialVersionUID = 1;

  WorkerException(String message) {
    super(message);
  }

  WorkerException(String message, Throwable cause) {
    super(message, cause);
  }
}
