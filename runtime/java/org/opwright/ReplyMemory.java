package org.opwright;

import java.util.Deque;
import java.util.LinkedList;
import java.util.List;
import org.opwright.internal.Bytes;

/** Finds heap for the blobs of one reply, or says why there is none. */
final class ReplyMemory {
  /** Below this, asking costs more than a refusal would save. */
  static final long WORTH_ASKING = 4 << 20;

  private final long limit;
  private final Deque<Bytes> reserved = new LinkedList<>();
  private ResultTooLargeException refusal;

  ReplyMemory(long limit) {
    this.limit = limit;
  }

  /** Sets aside blobs of these sizes, which are all longs, or none. */
  boolean reserve(List<?> sizes) {
    long total = sizes.stream().mapToLong(size -> (Long) size).sum();
    if (total > limit) {
      refusal = new ResultTooLargeException(total, "the worker's maxResultBytes is " + limit);
    } else if (fits(total)) {
      for (int i = 0; i < sizes.size() && refusal == null; i++) {
        reserved.add(allocate((Long) sizes.get(i)));
      }
    }
    if (refusal != null) {
      reserved.clear();
    }
    return refusal == null;
  }

  /** Returns a blob to read into, or null. */
  Bytes take(long size) {
    if (!reserved.isEmpty() && reserved.peek().size() == size) {
      return reserved.remove();
    }
    return size < WORTH_ASKING || fits(size) ? allocate(size) : null;
  }

  /** Returns why something had no room, or null. */
  ResultTooLargeException refusal() {
    return refusal;
  }

  /** Trying would tell too, but many JVMs are set to exit upon an OutOfMemoryError. */
  private boolean fits(long size) {
    if (size > free() && size <= Runtime.getRuntime().maxMemory()) {
      System.gc();
    }
    if (size > free()) {
      refuse(size);
    }
    return refusal == null;
  }

  private Bytes allocate(long size) {
    try {
      return Bytes.onHeap(size);
    } catch (OutOfMemoryError full) {
      refuse(size);
      return null;
    }
  }

  private void refuse(long size) {
    refusal = new ResultTooLargeException(size, "the heap has " + free() + " bytes free");
  }

  private static long free() {
    Runtime jvm = Runtime.getRuntime();
    return jvm.maxMemory() - jvm.totalMemory() + jvm.freeMemory();
  }
}
