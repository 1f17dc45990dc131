package org.opwright;

/** The worker's queue had no room. The request was not started, and may be made again. */
public final class QueueFullException extends WorkerException {
  private static final long serialVersionUID = 1;

  QueueFullException(String message) {
    super(message);
  }
}
