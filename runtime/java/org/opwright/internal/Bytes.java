package org.opwright.internal;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Any number of little-endian bytes: on the heap, in shared memory or in a file. They are in
 * chunks, since a buffer holds less than 2 GiB. No element lies across two.
 */
public final class Bytes {
  /** The longest array that every JVM can make. */
  public static final int MAX_ARRAY = Integer.MAX_VALUE - 8;

  /** Less than this is quicker to send than to share. */
  public static final int WORTH_SHARING = 1 << 20;

  /** This much is likely a table, so it starts out where workers can read it. */
  private static final int BORN_SHARED = 64 << 20;

  private static final int CHUNK_BITS = 30;
  private static final int CHUNK = 1 << CHUNK_BITS;
  private static final Pressure SHARED = new Pressure(1.25);

  /** Holding the segment, if there is one, keeps the place valid. */
  private record Storage(ByteBuffer[] chunks, Place place, Segment segment) {}

  private final long size;
  private volatile Storage storage;

  private Bytes(long size, Storage storage) {
    this.size = size;
    this.storage = storage;
  }

  /** Takes over the array. */
  public static Bytes wrap(byte[] array) {
    ByteBuffer[] chunks = chunksFor(array.length);
    for (int i = 0; i < chunks.length; i++) {
      chunks[i] = ordered(ByteBuffer.wrap(array).slice(i << CHUNK_BITS, length(array.length, i)));
    }
    return new Bytes(array.length, new Storage(chunks, null, null));
  }

  /** Returns zeros, or null if they are more than shared memory or the heap could ever hold. */
  static Bytes zeros(long size) {
    Storage shared = size >= BORN_SHARED ? shared(size, null) : null;
    if (shared != null) {
      return new Bytes(size, shared);
    }
    return size < BORN_SHARED || size <= Runtime.getRuntime().maxMemory() ? onHeap(size) : null;
  }

  public static Bytes onHeap(long size) {
    ByteBuffer[] chunks = chunksFor(size);
    for (int i = 0; i < chunks.length; i++) {
      chunks[i] = ordered(ByteBuffer.allocate(length(size, i)));
    }
    return new Bytes(size, new Storage(chunks, null, null));
  }

  /** Returns a read-only view of a part of a file, which is open as the channel. */
  static Bytes map(FileChannel channel, Path file, long offset, long size) throws IOException {
    ByteBuffer[] chunks = map(channel, MapMode.READ_ONLY, offset, size);
    return new Bytes(size, new Storage(chunks, Place.of(file.toRealPath(), offset), null));
  }

  private static ByteBuffer[] map(FileChannel channel, MapMode mode, long offset, long size)
      throws IOException {
    ByteBuffer[] chunks = chunksFor(size);
    for (int i = 0; i < chunks.length; i++) {
      chunks[i] = ordered(channel.map(mode, offset + ((long) i << CHUNK_BITS), length(size, i)));
    }
    return chunks;
  }

  /** Returns shared memory with these contents, or zeros for null; or null if there is no room. */
  private static Storage shared(long size, Bytes contents) {
    SHARED.collectIfGrown();
    Segment segment = Segment.create(size);
    if (segment == null) {
      return null;
    }
    boolean interrupted = Thread.interrupted(); // A channel would close at once.
    try {
      if (contents == null) {
        segment.writeZeros(size);
      } else {
        segment.write(contents, 0);
      }
      ByteBuffer[] chunks = map(segment.channel, MapMode.READ_WRITE, 0, size);
      SHARED.add(size);
      Background.CLEANER.register(segment, () -> SHARED.remove(size));
      return new Storage(chunks, segment.place(), segment);
    } catch (IOException full) {
      segment.close();
      return null;
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private static ByteBuffer[] chunksFor(long size) {
    return new ByteBuffer[(int) ((size + CHUNK - 1) >> CHUNK_BITS)];
  }

  private static int length(long size, int chunk) {
    return (int) Math.min(CHUNK, size - ((long) chunk << CHUNK_BITS));
  }

  private static ByteBuffer ordered(ByteBuffer buffer) {
    return buffer.order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Moves them off the heap, if that pays and is possible. Nobody may write to them any more. */
  public synchronized void share() {
    Storage shared = size >= WORTH_SHARING && place() == null ? shared(size, this) : null;
    if (shared != null) {
      storage = shared;
    }
  }

  public long size() {
    return size;
  }

  /** Returns where a worker can map them for as long as this is reachable, or null. */
  public Place place() {
    return storage.place;
  }

  /** Returns views whose positions are the caller's own. */
  public ByteBuffer[] chunks() {
    ByteBuffer[] chunks = storage.chunks.clone();
    Arrays.setAll(chunks, i -> ordered(chunks[i].duplicate()));
    return chunks;
  }

  /** Returns the chunk that has this byte, for access at {@link #within}. */
  public ByteBuffer around(long at) {
    return storage.chunks[(int) (at >> CHUNK_BITS)];
  }

  public static int within(long at) {
    return (int) at & (CHUNK - 1);
  }

  /** Returns all of them, which must fit an array, in one buffer. It is a copy only if need be. */
  ByteBuffer whole() {
    ByteBuffer[] chunks = chunks();
    if (chunks.length == 1) {
      return chunks[0];
    }
    ByteBuffer joined = ordered(ByteBuffer.allocate(Math.toIntExact(size)));
    Arrays.stream(chunks).forEach(joined::put);
    return joined.flip();
  }

  /** The source has the same size. */
  void copyFrom(Bytes source) {
    ByteBuffer[] from = source.chunks();
    ByteBuffer[] to = chunks();
    for (int i = 0; i < to.length; i++) {
      to[i].put(from[i]);
    }
  }

  boolean hasContentsOf(Bytes other) {
    return Arrays.equals(storage.chunks, other.storage.chunks);
  }
}
