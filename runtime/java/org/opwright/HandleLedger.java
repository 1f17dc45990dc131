package org.opwright;

import java.util.ArrayList;
import java.util.List;
import org.opwright.internal.Pressure;

/** Counts what one process holds, and what it is yet to be told to free. */
final class HandleLedger {
  /** Less than this waits for the next request, to save one of its own. */
  private static final long FLUSH_BYTES = 1 << 20;

  private final Runnable flush;
  private final Pressure pressure = new Pressure(2);
  private List<Long> freed = new ArrayList<>();
  private volatile long freedBytes;
  private long lastId;
  private long results;

  /** {@code flush} must arrange a request, and not wait for it. */
  HandleLedger(Runnable flush) {
    this.flush = flush;
  }

  synchronized long newId() {
    return ++lastId;
  }

  synchronized void add(long id, long bytes) {
    results += isResult(id) ? 1 : 0;
    pressure.add(bytes);
  }

  void remove(long id, long bytes, boolean wasClosed) {
    boolean wasDue;
    synchronized (this) {
      results -= isResult(id) ? 1 : 0;
      pressure.remove(bytes, wasClosed);
      freed.add(id);
      wasDue = isDue();
      freedBytes += bytes;
    }
    if (!wasDue && isDue()) {
      flush.run();
    }
  }

  private static boolean isResult(long id) {
    return id < 0;
  }

  /** Tells whether the process has anything that another could not be sent. */
  synchronized boolean hasResults() {
    return results > 0;
  }

  boolean isDue() {
    return freedBytes >= FLUSH_BYTES;
  }

  synchronized List<Long> takeFreed() {
    List<Long> taken = freed;
    freed = new ArrayList<>();
    freedBytes = 0;
    return taken;
  }

  /** Puts back what a request took, but did not send. */
  synchronized void putBack(List<Long> taken) {
    freed.addAll(taken);
  }

  void collectIfGrown() {
    pressure.collectIfGrown();
  }
}
