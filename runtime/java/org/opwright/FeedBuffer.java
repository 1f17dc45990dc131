package org.opwright;

import java.io.IOException;
import java.util.concurrent.TimeUnit;
import org.opwright.internal.Bytes;
import org.opwright.internal.Place;
import org.opwright.internal.Segment;

/**
 * Shared memory that carries one process's large feeds. It serves one request after another, since
 * fresh memory costs more than the copy.
 */
final class FeedBuffer {
  private static final long KEPT_NANOS = TimeUnit.SECONDS.toNanos(10);
  private static final int ALIGNMENT = 64;

  private Segment segment;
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

  /** Returns where it has put a copy, or null if there is no room. */
  synchronized Place put(Bytes bytes) {
    if (segment == null) {
      segment = Segment.create(bytes.size());
    }
    if (segment == null || full) {
      return null;
    }
    lastUse = System.nanoTime();
    try {
      segment.write(bytes, used);
    } catch (IOException noRoom) {
      full = true;
      return null;
    }
    Place place = segment.place().at(used);
    used += bytes.size() + (-bytes.size() & (ALIGNMENT - 1));
    return place;
  }

  boolean isStale() {
    return segment != null && System.nanoTime() - lastUse > KEPT_NANOS;
  }

  /** Lets go of the memory. Whatever the process still reads there stays as it is. */
  synchronized void end() {
    if (segment != null) {
      segment.close();
    }
    segment = null;
    full = false;
  }
}
