package org.opwright;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * Serves a {@link Worker}'s requests in turn, and starts a process whenever it has none.
 *
 * <p>A thread of its own does the talking, so that a caller who is interrupted can leave at once
 * while the stream stays in step. Waking that thread costs about as much as a small call, so in a
 * run of quick requests the caller does the talking itself.
 */
final class Client {
  private static final int IDLE_SECONDS = 60;
  private static final long QUICK_NANOS = 2_000_000;
  private static final int QUICK_RUN = 16;

  final Set<String> packages = new ConcurrentSkipListSet<>();
  private final WorkerSettings settings;
  private final Executor thread =
      new ThreadPoolExecutor(
          0,
          1,
          IDLE_SECONDS,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          Background.threads("worker"));
  private final ReentrantLock turn = new ReentrantLock();
  private volatile int quickRequests;
  private volatile Connection connection;
  private volatile boolean closed;

  Client(WorkerSettings settings) {
    this.settings = settings;
  }

  /** Both functions may run on another thread, and have no other request between them. */
  <R> R exchange(Consumer<Request> ask, Function<Reply, R> interpret) {
    Connection current = connection;
    if (current != null) {
      current.handles.collectIfGrown();
    }
    if (quickRequests == QUICK_RUN
        && !Thread.currentThread().isInterrupted()
        && !turn.hasQueuedThreads()
        && turn.tryLock()) {
      try {
        return timed(ask, interpret);
      } finally {
        turn.unlock();
      }
    }
    FutureTask<R> task = inTurn(() -> timed(ask, interpret));
    try {
      return task.get();
    } catch (InterruptedException interrupted) {
      task.cancel(false);
      Thread.currentThread().interrupt();
      throw new WorkerException("interrupted while waiting for the worker", interrupted);
    } catch (ExecutionException failure) {
      if (failure.getCause() instanceof Error error) {
        throw error;
      }
      // The caller's stack says where the call came from, and the other thread's does not.
      throw (RuntimeException) failure.getCause().fillInStackTrace();
    }
  }

  private <R> R timed(Consumer<Request> ask, Function<Reply, R> interpret) {
    long start = System.nanoTime();
    try {
      return connected().exchange(ask, interpret);
    } finally {
      boolean quick = System.nanoTime() - start < QUICK_NANOS;
      quickRequests = quick ? Math.min(quickRequests + 1, QUICK_RUN) : 0;
    }
  }

  private <R> FutureTask<R> inTurn(Supplier<R> work) {
    FutureTask<R> task =
        new FutureTask<>(
            () -> {
              turn.lock();
              try {
                return work.get();
              } finally {
                turn.unlock();
              }
            });
    thread.execute(task);
    return task;
  }

  OptionalLong pid() {
    Connection current = connection;
    return current != null && current.isAlive()
        ? OptionalLong.of(current.pid())
        : OptionalLong.empty();
  }

  void close() {
    Connection last;
    synchronized (this) {
      closed = true;
      last = connection;
    }
    if (last != null) {
      last.close();
    }
  }

  private Connection connected() {
    checkOpen();
    if (connection != null && connection.isAlive()) {
      return connection;
    }
    List<String> failures = new ArrayList<>();
    for (WorkerSettings.Candidate python : settings.candidates()) {
      try {
        start(python).greet();
        return connection;
      } catch (IOException | WorkerException failure) {
        String reason = failure.getMessage().replace("\n", "\n    ");
        failures.add("\n  " + python.command() + " (" + python.source() + "): " + reason);
      }
    }
    throw new WorkerException(
        "no Python could start a worker. Set OPWRIGHT_PYTHON to one that has the ops' package"
            + " installed. Tried:"
            + String.join("", failures));
  }

  private synchronized Connection start(WorkerSettings.Candidate python) throws IOException {
    checkOpen();
    connection = new Connection(settings.launch(python, packages), settings, this::flush);
    return connection;
  }

  /** Has the process free what is due, unless another request does so first. */
  private void flush() {
    // Nobody asks for the outcome, since a process that is lost has freed everything.
    inTurn(
        () ->
            connection.isAlive() && connection.handles.isDue()
                ? connection.exchange(request -> request.put("do", "sync"), reply -> null)
                : null);
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("the worker is closed");
    }
  }
}
