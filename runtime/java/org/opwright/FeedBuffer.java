package org.opwright;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.opwright.internal.Bytes;
import org.opwright.internal.SharedFile;

/**
 * Shared memory that carries one process's large feeds. It serves one request after another, since
 * fresh memory costs more than the copy.
 */
final class FeedBuffer {
  private static final long KEPT_NANOS = TimeUnit.SECONDS.toNanos(10);
  private static final int ALIGNMENT = 64;

  /** Where a copy is. */
  record Place(SharedFile file, long offset) {}

  private SharedFile memory;
  private boolean full;
  private long used;
  private long lastUse;

  /** Starts a request, which writes over the feeds of the last one. */
  synchronized void reuse() {
    if (full || isStale()) {
      end();
    }
    used = 0;
  }

  /** Returns where it has put a copy, or says why there is no room. */
  synchronized Place put(Bytes bytes) throws IOException {
    if (memory == null) {
      memory = SharedFile.createMemory(bytes.size());
    }
    lastUse = System.nanoTime();
    try {
      memory.write(bytes, used);
    } catch (IOException noRoom) {
      full = true;
      throw noRoom;
    }
    Place place = new Place(memory, used);
    used += bytes.size() + (-bytes.size() & (ALIGNMENT - 1));
    return place;
  }

  /** Returns the shared memory that the next feed would go to, or null for a new piece. */
  synchronized SharedFile file() {
    return memory;
  }

  boolean isStale() {
    return memory != null && System.nanoTime() - lastUse > KEPT_NANOS;
  }

  /** Lets go of the memory. Whatever the process still reads there stays as it is. */
  synchronized void end() {
    if (memory != null) {
      memory.close();
    }
    memory = null;
    full = false;
  }
}
