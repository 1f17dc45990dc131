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
  private static final int QUICK_RUN = 16;
  private static final long NAP_NANOS = TimeUnit.SECONDS.toNanos(1);
  private static final int LONGEST_REST_SECONDS = 32;

  /** A warm-up that ends this many processes in a row is given up. */
  private static final int MAX_LOSSES = 3;

  final int index;

  // These three are under the pool's monitor. Only the thread that set `busy` may talk.
  boolean busy;
  boolean starting;
  boolean signalled;

  volatile Job<?> job;

  private final Pool pool;
  private final Map<Call<?>, Integer> losses = new WeakHashMap<>();
  private final Set<Call<?>> warmed = Collections.newSetFromMap(new WeakHashMap<>());
  private Thread thread;
  private int quickRequests;
  private volatile Connection connection;
  private volatile int failedStarts;
  private volatile long restUntil = System.nanoTime();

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
        LockSupport.parkNanos(NAP_NANOS); // Rests and loans end with no signal.
      } else {
        task.run();
      }
    }
  }

  boolean isReady() {
    Connection current = connection;
    return current != null && current.isReady();
  }

  /** Tells whether it serves jobs, or is likely to soon. */
  boolean isPromising() {
    return isReady() || (starting && failedStarts == 0);
  }

  boolean isRested() {
    return System.nanoTime() - restUntil >= 0;
  }

  boolean isQuick() {
    return quickRequests == QUICK_RUN && isReady();
  }

  boolean isWarmFor(Call<?> warmUp) {
    return warmed.contains(warmUp);
  }

  boolean isUntidy() {
    return isReady() && connection.isUntidy();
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
      try {
        result = connection.exchange(next);
      } catch (Connection.Outdated outdated) {
        connection.close();
        pool.retry(this, next);
        return;
      }
    } catch (RuntimeException | Error thrown) {
      failure = thrown;
    }
    boolean quick = System.nanoTime() - start < QUICK_NANOS;
    quickRequests = quick ? Math.min(quickRequests + 1, QUICK_RUN) : 0;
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
      losses.remove(warmUp);
    } else if (losses.merge(warmUp, 1, Integer::sum) >= MAX_LOSSES) {
      pool.forget(warmUp);
    }
  }

  /** Has the process free what is due. One that is lost has freed everything. */
  void tidy() {
    Call<Void> sync = new Call<>(index, request -> request.put("do", "sync"), reply -> null);
    serve(Job.warmUp(sync, index, pool.settings));
  }

  void start() {
    warmed.clear();
    quickRequests = 0;
    try {
      close();
      launch();
      failedStarts = 0;
    } catch (RuntimeException | Error failure) {
      int seconds = (int) Math.min(Math.pow(2, failedStarts++), LONGEST_REST_SECONDS);
      restUntil = System.nanoTime() + TimeUnit.SECONDS.toNanos(seconds);
      pool.failedToStart(this, failure);
    }
  }

  private void launch() {
    List<String> packages = List.copyOf(pool.packages);
    new Launcher(pool.settings, packages).launch(command -> spawn(command, packages).greet());
  }

  private synchronized Connection spawn(ProcessBuilder command, List<String> packages)
      throws IOException {
    pool.checkOpen();
    Connection next = new Connection(pool.settings, command, packages, pool::wake);
    next.succeed(connection);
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
