package org.opwright.internal;

import java.io.IOException;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicIntegerArray;

/**
 * Parts of a file in memory, which can be unmapped without the garbage collector.
 *
 * <p>Touching what has been unmapped would crash the JVM. So each access stands between {@link
 * #enter} and {@link #exit}, and {@link #close} waits for those that have begun.
 */
final class Mapping {
  /** Threads count their accesses apart, each count in a cache line of its own. */
  private static final int COUNTS = 16;

  private static final int SPACING = 16;

  /** From Java 22, an arena unmaps. Before that, only {@code sun.misc.Unsafe} does. */
  private static final boolean HAS_ARENAS = Runtime.version().feature() >= 22;

  private final AtomicIntegerArray accesses = new AtomicIntegerArray(COUNTS * SPACING);
  private final List<AutoCloseable> parts = new ArrayList<>();
  private volatile boolean closed;

  /** Adds a part. */
  ByteBuffer map(FileChannel channel, MapMode mode, long offset, int size) throws IOException {
    if (!HAS_ARENAS) {
      ByteBuffer buffer = channel.map(mode, offset, size);
      parts.add(() -> unmap(buffer));
      return buffer;
    }
    try {
      Class<?> arenas = Class.forName("java.lang.foreign.Arena");
      Object arena = arenas.getMethod("ofShared").invoke(null);
      parts.add((AutoCloseable) arena);
      var map = FileChannel.class.getMethod("map", MapMode.class, long.class, long.class, arenas);
      Object segment = map.invoke(channel, mode, offset, size, arena);
      return (ByteBuffer) map.getReturnType().getMethod("asByteBuffer").invoke(segment);
    } catch (InvocationTargetException failure) {
      throw failure.getCause() instanceof IOException cause ? cause : new IOException(failure);
    } catch (ReflectiveOperationException missing) {
      throw new IOException(missing);
    }
  }

  private static void unmap(ByteBuffer buffer) throws ReflectiveOperationException {
    Class<?> unsafe = Class.forName("sun.misc.Unsafe");
    Field instance = unsafe.getDeclaredField("theUnsafe");
    instance.setAccessible(true);
    unsafe.getMethod("invokeCleaner", ByteBuffer.class).invoke(instance.get(null), buffer);
  }

  /** Begins an access, and returns what {@link #exit} takes. */
  int enter() {
    int count = (Thread.currentThread().hashCode() & (COUNTS - 1)) * SPACING;
    accesses.incrementAndGet(count);
    if (closed) {
      exit(count);
      throw Bytes.closed();
    }
    return count;
  }

  void exit(int count) {
    accesses.decrementAndGet(count);
  }

  void close() {
    closed = true;
    for (int count = 0; count < accesses.length(); count += SPACING) {
      while (accesses.get(count) > 0) {
        Thread.yield();
      }
    }
    for (AutoCloseable part : parts) {
      try {
        part.close();
      } catch (Exception unsupported) {
        // Without the module jdk.unsupported, the garbage collector unmaps the buffer.
      }
    }
    parts.clear();
  }
}
