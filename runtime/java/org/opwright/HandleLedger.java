package org.opwright;

import java.util.ArrayList;
import java.util.List;

/** Counts what one process holds, and what it is yet to be told to free. */
final class HandleLedger {
  /** Less than this waits for the next request, to save one of its own. */
  private static final long FLUSH_BYTES = 1 << 20;

  private static final long SLACK_BYTES = 64 << 20;

  /** Collecting garbage on the worker's behalf takes at most a tenth of the time. */
  private static final int REST_FACTOR = 10;

  private final Runnable flush;
  private List<Long> freed = new ArrayList<>();
  private long freedBytes;
  private long lastId;
  private long heldBytes;
  private long leastHeldBytes;
  private long restUntil = System.nanoTime();

  /** {@code flush} must arrange a request, and not wait for it. */
  HandleLedger(Runnable flush) {
    this.flush = flush;
  }

  synchronized long newId() {
    return ++lastId;
  }

  synchronized void add(long bytes) {
    heldBytes += bytes;
  }

  synchronized void remove(long id, long bytes) {
    heldBytes -= bytes;
    leastHeldBytes = Math.min(leastHeldBytes, heldBytes);
    freed.add(id);
    if (freedBytes < FLUSH_BYTES && freedBytes + bytes >= FLUSH_BYTES) {
      flush.run();
    }
    freedBytes += bytes;
  }

  synchronized boolean isDue() {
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

  /**
   * A dropped result is small here and may be huge in the worker, so the collector cannot tell
   * that it is needed. Ask for it when the worker's holdings have doubled, as direct buffers do.
   */
  void collectIfGrown() {
    long start = System.nanoTime();
    synchronized (this) {
      if (heldBytes <= 2 * leastHeldBytes + SLACK_BYTES || start - restUntil < 0) {
        return;
      }
      leastHeldBytes = heldBytes;
    }
    System.gc();
    synchronized (this) {
      restUntil = start + REST_FACTOR * (System.nanoTime() - start);
    }
  }
}
