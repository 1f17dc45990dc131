package org.opwright.internal;

import java.lang.ref.Cleaner;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;

/** The runtime's threads. None of them keeps the JVM alive. */
public final class Background {
  public static final Cleaner CLEANER = Cleaner.create(threads("cleaner"));

  /** Runs the program's own code, which may block, and so must not hold up a worker or a timer. */
  public static final Executor CALLBACKS = Executors.newCachedThreadPool(threads("callback"));

  private static final ScheduledThreadPoolExecutor TIMER =
      new ScheduledThreadPoolExecutor(1, threads("timer"));

  static {
    TIMER.setRemoveOnCancelPolicy(true);
    // An alarm wakes the timer's thread if it is the next one due. With this, a run's seldom is.
    TIMER.scheduleWithFixedDelay(() -> {}, 1, 1, TimeUnit.SECONDS);
  }

  private Background() {}

  public static ThreadFactory threads(String purpose) {
    return task -> {
      Thread thread = new Thread(task, "opwright-" + purpose);
      thread.setDaemon(true);
      return thread;
    };
  }

  public static Future<?> after(long nanos, Runnable task) {
    return TIMER.schedule(task, nanos, TimeUnit.NANOSECONDS);
  }
}
