package org.opwright.internal;

/**
 * Counts memory outside the heap that only the garbage collector can free. Its owners are small,
 * so the collector cannot tell that it is needed. Ask for it upon growth, as direct buffers do.
 */
public final class Pressure {
  private static final long SLACK_BYTES = 64 << 20;

  /** Collecting takes at most a tenth of the time. */
  private static final int REST_FACTOR = 10;

  private final double growth;
  private long heldBytes;
  private long leastHeldBytes;
  private long restUntil = System.nanoTime();

  /** {@code growth} is the factor by which the memory may grow between collections. */
  public Pressure(double growth) {
    this.growth = growth;
  }

  public synchronized void add(long bytes) {
    heldBytes += bytes;
  }

  public synchronized void remove(long bytes) {
    heldBytes -= bytes;
    leastHeldBytes = Math.min(leastHeldBytes, heldBytes);
  }

  public void collectIfGrown() {
    long start;
    synchronized (this) {
      if (heldBytes <= growth * leastHeldBytes + SLACK_BYTES) {
        return;
      }
      start = System.nanoTime();
      if (start - restUntil < 0) {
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
