package org.opwright;

import java.lang.System.Logger;
import java.lang.System.Logger.Level;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;

/** Counts what happens to one worker, and logs what its callers would not otherwise learn. */
final class Events {
  final LongAdder runs = new LongAdder();
  final LongAdder failures = new LongAdder();
  final LongAdder restarts = new LongAdder();
  final LongAdder copies = new LongAdder();

  private final AtomicReference<String> lastFeedCause = new AtomicReference<>();

  void ran(boolean failed) {
    runs.increment();
    if (failed) {
      failures.increment();
    }
  }

  void restarting(long pid, String cause) {
    restarts.increment();
    warn("replacing the worker process " + pid + ", which " + cause);
  }

  void failedToStart(String cause) {
    warn("a worker process could not be started: " + cause);
  }

  /** Feeds that are copied for the same cause as the last one are only counted. */
  void copying(long pid, long bytes, boolean isFed, String cause) {
    copies.increment();
    if (!isFed || !cause.equals(lastFeedCause.getAndSet(cause))) {
      warn("copying a tensor of " + bytes + " bytes to the worker process " + pid + ": " + cause);
    }
  }

  /** The logger is looked up only now, since that starts a logging library. */
  private static void warn(String message) {
    Logger logger = System.getLogger("org.opwright");
    logger.log(Level.WARNING, message);
  }
}
