package org.opwright.internal;

/**
 * Counts memory outside the heap, for programs that drop what they could close. Its owners are
 * small, so the garbage collector cannot tell that it is needed. This asks for it when the memory
 * grows past all that the program is known to use, as direct buffers do.
 */
public final class Pressure {
  /** How much growth is let pass once the collector has had to free something, and before that. */
  private static final long SLACK_BYTES = 64 << 20;

  private static final long FIRST_SLACK_BYTES = Math.min(1 << 30, Runtime.getRuntime().maxMemory());

  /** Collecting takes at most a tenth of the time. */
  private static final int REST_FACTOR = 10;

  private final double growth;
  private long slackBytes = FIRST_SLACK_BYTES;
  private long heldBytes;
  private long usedBytes;
  private long restUntil = System.nanoTime();

  /** {@code growth} is the factor by which the memory may grow between collections. */
  public Pressure(double growth) {
    this.growth = growth;
  }

  public synchronized void add(long bytes) {
    heldBytes += bytes;
  }

  /** {@code wasClosed} is false if it took the collector to free them. */
  public synchronized void remove(long bytes, boolean wasClosed) {
    heldBytes -= bytes;
    if (!wasClosed) {
      slackBytes = SLACK_BYTES;
      usedBytes = Math.min(usedBytes, heldBytes);
    }
  }

  public void collectIfGrown() {
    long start;
    synchronized (this) {
      if (heldBytes <= growth * usedBytes + slackBytes) {
        return;
      }
      start = System.nanoTime();
      if (start - restUntil < 0) {
        return;
      }
      usedBytes = heldBytes;
    }
    System.gc();
    synchronized (this) {
      restUntil = start + REST_FACTOR * (System.nanoTime() - start);
    }
  }
}
