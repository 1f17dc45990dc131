package org.opwright;

import java.lang.ref.Cleaner;
import java.util.Set;
import org.opwright.internal.Background;

/** Something that a worker holds, until it is freed or its value becomes garbage. */
final class Handle {
  /** About what the worker spends on even the smallest value. */
  private static final int OVERHEAD_BYTES = 1024;

  final long id;
  private final Connection connection;
  private final Set<Handle> held;
  private final long bytes;
  private final Cleaner.Cleanable cleanable;
  private volatile boolean wasClosed;

  Handle(Value value, ExecutionEnvironment env, Connection connection, long id, long bytes) {
    this.id = id;
    this.connection = connection;
    this.held = env.handles;
    this.bytes = bytes + OVERHEAD_BYTES;
    this.cleanable = Background.CLEANER.register(value, this::forget);
    held.add(this);
    connection.handles.add(id, this.bytes);
  }

  boolean isHeldBy(Connection process) {
    return connection == process && held.contains(this);
  }

  boolean isLost() {
    return !held.contains(this) || !connection.isAlive();
  }

  void free() {
    wasClosed = true;
    cleanable.clean();
  }

  private void forget() {
    held.remove(this);
    connection.handles.remove(id, bytes, wasClosed);
  }
}
