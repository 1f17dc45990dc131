package org.opwright;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * The Python process that runs the kernels. It starts at the first call, is replaced if it is
 * lost, and ends when this is closed or the JVM ends. A worker serves one request at a time, and
 * several workers run in parallel.
 *
 * <p>Its Python is the builder's, or else that of the system property {@code opwright.python}, of
 * {@code OPWRIGHT_PYTHON}, of the active virtual or Conda environment, or on {@code PATH}.
 */
public final class Worker implements AutoCloseable {
  private static final Worker DEFAULT = builder().build();

  private final Client client;
  private final Cleaner.Cleanable cleanable;

  private Worker(WorkerSettings settings) {
    client = new Client(settings);
    cleanable = Background.CLEANER.register(this, client::close);
  }

  /** Returns the worker of graphs and eager sessions that are given none. It cannot be closed. */
  public static Worker getDefault() {
    return DEFAULT;
  }

  /** Starts to describe a worker. */
  public static Builder builder() {
    return new Builder();
  }

  /** Returns the id of the process, if there is one now. */
  public OptionalLong pid() {
    return client.pid();
  }

  /** Notes a library whose package may be the one to bring the worker's own code. */
  void expect(OpLibrary library) {
    if (library != OpLibrary.BUILT_IN) {
      client.packages.add(library.pythonPackage);
    }
  }

  <R> R exchange(Consumer<Request> ask, Function<Reply, R> interpret) {
    try {
      return client.exchange(ask, interpret);
    } finally {
      Reference.reachabilityFence(this); // Or the cleaner could end the process in mid-call.
    }
  }

  /** Ends the process and waits for it. A call in progress fails, and so does any later one. */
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

    /** Sets how many threads the kernels use. */
    public Builder threads(int count) {
      if (count < 1) {
        throw new IllegalArgumentException("threads must be at least 1, got " + count);
      }
      return environment("OPWRIGHT_NUM_THREADS", Integer.toString(count));
    }

    /**
     * Limits each request, which by default may take any time. Past the limit the process is
     * killed. Waiting for other threads' requests does not count, but compiling a kernel does.
     */
    public Builder timeout(Duration limit) {
      if (limit.isNegative() || limit.isZero()) {
        throw new IllegalArgumentException("the timeout must be positive, got " + limit);
      }
      timeout = limit;
      return this;
    }

    /** Returns the worker. It starts no process yet. */
    public Worker build() {
      return new Worker(new WorkerSettings(python, Map.copyOf(environment), timeout));
    }
  }
}
