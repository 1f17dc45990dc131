package org.opwright;

import java.time.Duration;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import org.opwright.internal.Background;

/** The time that a process may spend on one job: so much to get ready, and so much to run. */
final class TimeBudget {
  /** A new process takes about this long, so a shorter run is cheaper to wait for. */
  private static final long ABANDONED_RUN_NANOS = TimeUnit.SECONDS.toNanos(2);

  enum Phase {
    NONE,
    SETUP,
    RUN
  }

  private final WorkerSettings settings;
  private final long[] spentNanos = new long[Phase.values().length];
  private Phase phase = Phase.NONE;
  private long since;
  private Connection connection;
  private Future<?> alarm;

  TimeBudget(WorkerSettings settings) {
    this.settings = settings;
  }

  /** Charges the time from now on to this phase, and cancels the last phase's timeout. */
  synchronized void enter(Phase next, Connection process) {
    spentNanos[phase.ordinal()] = spent(phase);
    since = System.nanoTime();
    phase = next;
    connection = process;
    if (alarm != null) {
      alarm.cancel(false);
    }
    alarm = limit() == null ? null : Background.after(left(), this::expire);
  }

  /** Nobody waits for the job any more, so it must not keep the process from others for long. */
  void abandon(BooleanSupplier isRunning) {
    Background.after(ABANDONED_RUN_NANOS, () -> reclaim(isRunning));
  }

  private synchronized void reclaim(BooleanSupplier isRunning) {
    if (phase == Phase.RUN
        && spent(phase) / ABANDONED_RUN_NANOS >= connection.abandonedRunFactor()
        && !connection.handles.hasResults()) {
      connection.reclaim();
    } else if (isRunning.getAsBoolean()) {
      abandon(isRunning);
    }
  }

  private synchronized void expire() {
    if (limit() != null && left() <= 0) {
      String what = "timed out after " + limit().toMillis() + " ms";
      connection.timeOut(phase == Phase.RUN ? what : what + " of getting ready");
    }
  }

  private Duration limit() {
    return switch (phase) {
      case NONE -> null;
      case SETUP -> settings.setupTimeout();
      case RUN -> settings.timeout();
    };
  }

  private long spent(Phase which) {
    return spentNanos[which.ordinal()] + (which == phase ? System.nanoTime() - since : 0);
  }

  private long left() {
    return TimeUnit.NANOSECONDS.convert(limit()) - spent(phase);
  }
}
