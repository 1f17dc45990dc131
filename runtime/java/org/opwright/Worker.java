package org.opwright;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Function;
import org.opwright.internal.Background;

/**
 * The Python processes that run the kernels: one, unless the builder asks for more. They start at
 * the first call, are replaced if they are lost, and end when this is closed or the JVM ends. Each
 * serves one request at a time, and the others wait in a queue.
 *
 * <p>Its Python is the builder's, or else that of the system property {@code opwright.python}, of
 * {@code OPWRIGHT_PYTHON}, of a bundle on the class path, of the active virtual or Conda
 * environment, or on {@code PATH}.
 */
public final class Worker implements AutoCloseable {
  private static final Worker DEFAULT = builder().build();

  private final Pool pool;
  private final Cleaner.Cleanable cleanable;

  private Worker(WorkerSettings settings) {
    pool = new Pool(settings);
    cleanable = Background.CLEANER.register(this, pool::close);
  }

  /** Returns the worker of graphs and eager sessions that are given none. It cannot be closed. */
  public static Worker getDefault() {
    return DEFAULT;
  }

  /** Starts to describe a worker. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns the id of the first process, if there is one now. */
  public OptionalLong pid() {
    return pool.slots().get(Call.FIRST).pid();
  }

  /** Returns the ids of the processes that there are now. */
  public List<Long> pids() {
    return pool.slots().stream().flatMapToLong(slot -> slot.pid().stream()).boxed().toList();
  }

  /**
   * Returns its queue's depth, what its processes are doing, and its counts so far. The {@link
   * System.Logger} {@code org.opwright} gets a warning with the cause of each restart and copy.
   */
  public WorkerStats stats() {
    return pool.stats();
  }

  Pool pool() {
    return pool;
  }

  /** Notes a library whose package may be the one to bring the worker's own code. */
  void expect(OpLibrary library) {
    if (library != OpLibrary.BUILT_IN) {
      pool.packages.add(library.pythonPackage);
    }
  }

  /** Talks to the process that holds eager results and opaque values. */
  <R> R exchange(Consumer<Request> ask, Function<Reply, R> interpret) {
    return run(new Call<>(Call.FIRST, ask, interpret), null);
  }

  <R> R run(Call<R> call, Duration deadline) {
    try {
      return pool.run(call, deadline);
    } finally {
      Reference.reachabilityFence(this); // Or the cleaner could end the process in mid-call.
    }
  }

  /** Ends the processes and waits for them. Calls in progress fail, and so do later ones. */
  @Override
  public void close() {
    if (this == DEFAULT) {
      throw new IllegalStateException("the default worker cannot be closed");
    }
    cleanable.clean();
  }

  /** A worker's settings. */
  public static final class Builder {
    private final Map<String, String> environment = new HashMap<>();
    private String python;
    private Duration timeout;
    private Duration setupTimeout = Duration.ofMinutes(5);
    private int processes = 1;
    private int queueCapacity = 4096;
    private long maxResultBytes = Long.MAX_VALUE;

    private Builder() {}

    /** Sets the Python, by its path or by a name on {@code PATH}. No other is then tried. */
    public Builder python(String command) {
      python = Objects.requireNonNull(command, "command");
      return this;
    }

    /** Sets the Python. No other is then tried. */
    public Builder python(Path executable) {
      return python(executable.toAbsolutePath().toString());
    }

    /** Sets a variable, such as {@code PYTHONPATH}. The others are inherited. */
    public Builder environment(String name, String value) {
      environment.put(name, value);
      return this;
    }

    /**
     * Sets how many threads the kernels of each process use. By default several processes share
     * the cores evenly.
     */
    public Builder threads(int count) {
      checkAtLeast(1, count, "threads");
      return environment(WorkerSettings.THREADS, Integer.toString(count));
    }

    /**
     * Sets how many processes serve graph runs in parallel. They share large constants. Eager
     * calls, and runs that take or give an opaque value, all go to the first.
     */
    public Builder processes(int count) {
      checkAtLeast(1, count, "processes");
      processes = count;
      return this;
    }

    /**
     * Sets how many requests may wait for a process, which by default is 4,096. Any more get a
     * {@link QueueFullException}.
     */
    public Builder queueCapacity(int count) {
      checkAtLeast(0, count, "queueCapacity");
      queueCapacity = count;
      return this;
    }

    /**
     * Limits how long a process runs one request, which by default may be any time. Past the limit
     * it is killed. Waiting does not count, and nor does what {@link #setupTimeout} limits. {@link
     * Session.Runner#deadline} limits a caller's whole wait.
     */
    public Builder timeout(Duration limit) {
      timeout = positive(limit);
      return this;
    }

    /**
     * Limits starting a process, a warm-up, and what one request spends on importing, on compiling
     * and on sending constants. The default is five minutes.
     */
    public Builder setupTimeout(Duration limit) {
      setupTimeout = positive(limit);
      return this;
    }

    /**
     * Limits what one request fetches, which by default may be all that the heap has room for. Any
     * more is not sent, and gives a {@link ResultTooLargeException}.
     */
    public Builder maxResultBytes(long limit) {
      checkAtLeast(0, limit, "maxResultBytes");
      maxResultBytes = limit;
      return this;
    }

    /** Returns the worker. It starts no process yet. */
    public Worker build() {
      return new Worker(
          new WorkerSettings(
              python,
              Map.copyOf(environment),
              timeout,
              setupTimeout,
              processes,
              queueCapacity,
              maxResultBytes));
    }

    private static void checkAtLeast(int least, long value, String name) {
      if (value < least) {
        throw new IllegalArgumentException(name + " must be at least " + least + ", got " + value);
      }
    }

    private static Duration positive(Duration limit) {
      if (limit.isNegative() || limit.isZero()) {
        throw new IllegalArgumentException("the timeout must be positive, got " + limit);
      }
      return limit;
    }
  }
}
