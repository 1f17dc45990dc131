package org.opwright;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * Serves a {@link Worker}'s requests in turn, and starts a process whenever it has none.
 *
 * <p>A thread of its own does all the talking. So one request is in flight at a time, and a caller
 * who is interrupted can leave at once while the stream stays in step.
 */
final class Client {
  private static final int IDLE_SECONDS = 60;

  private final WorkerSettings settings;
  private final Executor thread =
      new ThreadPoolExecutor(
          0,
          1,
          IDLE_SECONDS,
          TimeUnit.SECONDS,
          new LinkedBlockingQueue<>(),
          Background.threads("worker"));
  private volatile Connection connection;
  private volatile boolean closed;

  Client(WorkerSettings settings) {
    this.settings = settings;
  }

  /** Both functions run on the client's thread, with no other request between them. */
  <R> R exchange(Consumer<Request> ask, Function<Reply, R> interpret) {
    Connection current = connection;
    if (current != null) {
      current.handles.collectIfGrown();
    }
    FutureTask<R> task = new FutureTask<>(() -> connected().exchange(ask, interpret));
    thread.execute(task);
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
        "no Python could start a worker. Set OPWRIGHT_PYTHON to one that has opwright installed."
            + " Tried:"
            + String.join("", failures));
  }

  private synchronized Connection start(WorkerSettings.Candidate python) throws IOException {
    checkOpen();
    connection = new Connection(settings.launch(python), settings, this::flush);
    return connection;
  }

  /** Has the process free what is due, unless another request does so first. */
  private void flush() {
    Runnable sync =
        () -> {
          if (connection.isAlive() && connection.handles.isDue()) {
            connection.exchange(request -> request.put("do", "sync"), reply -> null);
          }
        };
    // The task swallows a failure, since a lost process has freed everything.
    thread.execute(new FutureTask<>(sync, null));
  }

  private void checkOpen() {
    if (closed) {
      throw new IllegalStateException("the worker is closed");
    }
  }
}
