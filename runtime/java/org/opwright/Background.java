package org.opwright;

import java.lang.ref.Cleaner;
import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** The runtime's threads. None of them keeps the JVM alive. */
final class Background {
  static final Cleaner CLEANER = Cleaner.create(threads("cleaner"));

  private static final ScheduledThreadPoolExecutor TIMER =
      new ScheduledThreadPoolExecutor(1, threads("timer"));

  static {
    TIMER.setRemoveOnCancelPolicy(true);
  }

  private Background() {}

  static ThreadFactory threads(String purpose) {
    return task -> {
      Thread thread = new Thread(task, "opwright-" + purpose);
      thread.setDaemon(true);
      return thread;
    };
  }

  static Future<?> after(Duration delay, Runnable task) {
    return TIMER.schedule(task, TimeUnit.NANOSECONDS.convert(delay), TimeUnit.NANOSECONDS);
  }
}
