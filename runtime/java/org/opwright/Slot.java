package org.opwright;

import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import org.opwright.internal.Background;

/** A place in a {@link Pool}: a thread, and one process at a time. */
final class Slot {
  private static final long QUICK_NANOS = 2_000_000;
  private static final int QUICK_STREAK = 16;
  private static final long POLL_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final int MAX_START_DELAY_SECONDS = 32;

  /** A warm-up is given up when this many processes in a row have died in it. */
  private static final int MAX_WARM_UP_CRASHES = 3;

  final int index;

  // The pool's monitor guards these three. Only the thread that set `busy` may use the process.
  boolean busy;
  boolean starting;
  boolean signalled;

  volatile Job<?> job;

  private final Pool pool;
  private final Map<Call<?>, Integer> warmUpCrashes = new WeakHashMap<>();
  private final Set<Call<?>> warmed = Collections.newSetFromMap(new WeakHashMap<>());
  private Thread thread;
  private int quickRequests;
  private volatile Connection connection;
  private Connection reported;
  private volatile int failedStarts;
  private volatile long nextStart = System.nanoTime();

  Slot(Pool pool, int index) {
    this.pool = pool;
    this.index = index;
  }

  void open() {
    if (thread == null) {
      thread = Background.threads("worker").newThread(this::work);
      thread.start();
    }
  }

  void signal() {
    signalled = true;
    LockSupport.unpark(thread);
  }

  private void work() {
    Runnable task = null;
    while (task != null || !pool.isClosed()) {
      task = pool.next(this, task != null);
      if (task == null) {
        LockSupport.parkNanos(POLL_NANOS); // Nothing signals that a delay has passed.
      } else {
        task.run();
      }
    }
  }

  boolean isReady() {
    Connection current = connection;
    return current != null && current.isReady();
  }

  /** Tells whether it serves jobs, or is starting a process and has had no failure. */
  boolean isReadyOrStarting() {
    return isReady() || (starting && failedStarts == 0);
  }

  /** Tells whether the delay after a failed start has passed. */
  boolean mayStartAgain() {
    return System.nanoTime() - nextStart >= 0;
  }

  /** Tells whether its latest requests were all short, so that a caller may talk to it directly. */
  boolean isQuick() {
    return quickRequests == QUICK_STREAK && isReady();
  }

  boolean isWarmFor(Call<?> warmUp) {
    return warmed.contains(warmUp);
  }

  boolean hasMemoryToFree() {
    return isReady() && connection.hasMemoryToFree();
  }

  OptionalLong pid() {
    Connection current = connection;
    return current != null && current.isAlive()
        ? OptionalLong.of(current.pid())
        : OptionalLong.empty();
  }

  <R> void serve(Job<R> next) {
    long start = System.nanoTime();
    R result = null;
    Throwable failure = null;
    try {
      if (next.isWarmUp()) {
        warmed.add(next.call);
      }
      result = connection.exchange(next);
    } catch (RuntimeException | Error thrown) {
      failure = thrown;
    }
    boolean quick = System.nanoTime() - start < QUICK_NANOS;
    quickRequests = quick ? Math.min(quickRequests + 1, QUICK_STREAK) : 0;
    job = null; // First, or the caller's next request could find the queue full.
    if (failure == null) {
      next.outcome.complete(result);
    } else {
      next.outcome.completeExceptionally(failure);
    }
  }

  /** Repeats a warm-up for a new process. Nobody waits for it, and a real run reports any error. */
  void repeat(Call<?> warmUp) {
    serve(Job.warmUp(warmUp, index, pool.settings));
    if (isReady()) {
      warmUpCrashes.remove(warmUp);
    } else if (warmUpCrashes.merge(warmUp, 1, Integer::sum) >= MAX_WARM_UP_CRASHES) {
      pool.forget(warmUp);
    }
  }

  /** Has the process free the values that the program has dropped. */
  void freeMemory() {
    Call<Void> sync = new Call<>(index, request -> request.put("do", "sync"), reply -> null);
    serve(Job.warmUp(sync, index, pool.settings));
  }

  void start() {
    warmed.clear();
    quickRequests = 0;
    try {
      String cause = connection == null || connection == reported ? null : connection.whyLost();
      if (cause != null) {
        reported = connection;
        pool.events.restarting(connection.pid(), cause);
      }
      close();
      launch();
      failedStarts = 0;
    } catch (RuntimeException | Error failure) {
      int seconds = (int) Math.min(Math.pow(2, failedStarts++), MAX_START_DELAY_SECONDS);
      nextStart = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
      String message =
          failure instanceof WorkerException ? failure.getMessage() : failure.toString();
      if (!pool.failedToStart(this, message) && !pool.isClosed()) {
        pool.events.failedToStart(message);
      }
    }
  }

  private void launch() {
    Launcher launcher = new Launcher(pool.settings, List.copyOf(pool.packages));
    launcher.launch(command -> spawn(command).greet());
  }

  private synchronized Connection spawn(ProcessBuilder command) throws IOException {
    pool.checkOpen();
    Connection next = new Connection(pool.settings, pool.events, command, pool::wake);
    next.replace(connection);
    connection = next;
    return next;
  }

  void close() {
    Connection last;
    synchronized (this) { // Waits for a process that is being spawned.
      last = connection;
    }
    if (last != null) {
      last.close();
    }
  }
}
