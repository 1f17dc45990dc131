package org.opwright.internal;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel.MapMode;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Any number of little-endian bytes: on the heap, in shared memory or in a file. They are in
 * chunks, since a buffer holds less than 2 GiB. No element lies across two.
 *
 * <p>They count their owners, of which whoever makes them is the first, and are freed when the last
 * one releases them. If an owner never does, the garbage collector frees them.
 */
public final class Bytes {
  /** The longest array that every JVM can make. */
  public static final int MAX_ARRAY = Integer.MAX_VALUE - 8;

  /** Less than this is quicker to send than to share. */
  public static final int WORTH_SHARING = 1 << 20;

  /** This much is likely a table, so it starts out where workers can read it. */
  private static final int SHARED_FROM_THE_START = 64 << 20;

  /** The JDK copies each write through native memory, which stays in cache this way. */
  private static final int WRITE_BYTES = 1 << 16;

  private static final int CHUNK_BITS = 30;
  private static final int CHUNK = 1 << CHUNK_BITS;
  private static final Pressure SHARED_MEMORY = new Pressure(1.25);

  /** Takes a piece of the bytes, and its distance from the first piece. It must not keep it. */
  public interface Visitor<E extends Exception> {
    void visit(ByteBuffer piece, long at) throws E;
  }

  /** On the heap, there is no mapping and no file. */
  private record Storage(ByteBuffer[] chunks, Mapping mapping, SharedFile file, long offset) {}

  private final long size;
  private final AtomicLong owners = new AtomicLong(1);
  private volatile Storage storage;
  private volatile String whyUnshared;
  private Runnable free;

  private Bytes(long size) {
    this.size = size;
  }

  /** Takes over the array. */
  public static Bytes wrap(byte[] array) {
    Bytes bytes = new Bytes(array.length);
    ByteBuffer[] chunks = bytes.newChunks();
    for (int i = 0; i < chunks.length; i++) {
      chunks[i] = ordered(ByteBuffer.wrap(array).slice(i << CHUNK_BITS, bytes.length(i)));
    }
    bytes.storage = new Storage(chunks, null, null, 0);
    return bytes;
  }

  /** Returns zeros, or null if they are more than shared memory or the heap could ever hold. */
  static Bytes zeros(long size) {
    if (size < SHARED_FROM_THE_START) {
      return onHeap(size);
    }
    Bytes shared = new Bytes(size);
    shared.moveToSharedMemory();
    if (shared.storage != null) {
      return shared;
    }
    return size <= Runtime.getRuntime().maxMemory() ? onHeap(size) : null;
  }

  public static Bytes onHeap(long size) {
    Bytes bytes = new Bytes(size);
    ByteBuffer[] chunks = bytes.newChunks();
    for (int i = 0; i < chunks.length; i++) {
      chunks[i] = ordered(ByteBuffer.allocate(bytes.length(i)));
    }
    bytes.storage = new Storage(chunks, null, null, 0);
    return bytes;
  }

  /** Returns a read-only view of a part of a file, which it takes over. */
  static Bytes map(SharedFile file, long offset, long size) throws IOException {
    Bytes bytes = new Bytes(size);
    bytes.map(file, MapMode.READ_ONLY, offset);
    if (size < WORTH_SHARING || !file.needsChannel()) {
      file.close();
    }
    return bytes;
  }

  private synchronized void map(SharedFile file, MapMode mode, long offset) throws IOException {
    Mapping mapping = new Mapping();
    ByteBuffer[] chunks = newChunks();
    long memory = mode == MapMode.READ_WRITE ? size : 0;
    AtomicBoolean wasReleased = new AtomicBoolean();
    SHARED_MEMORY.add(memory);
    Runnable unmap =
        () -> {
          mapping.close();
          file.close();
          SHARED_MEMORY.remove(memory, wasReleased.get());
        };
    Cleaner.Cleanable cleanable = Background.CLEANER.register(this, unmap);
    for (int i = 0; i < chunks.length; i++) {
      long start = offset + ((long) i << CHUNK_BITS);
      chunks[i] = ordered(mapping.map(file.channel, mode, start, length(i)));
    }
    storage = new Storage(chunks, mapping, file, offset);
    free =
        () -> {
          wasReleased.set(true);
          cleanable.clean();
        };
  }

  /** Moves them off the heap, if that pays and is possible. Nobody may write to them any more. */
  public synchronized void share() {
    if (size >= WORTH_SHARING && file() == null) {
      moveToSharedMemory();
    }
  }

  private void moveToSharedMemory() {
    SHARED_MEMORY.collectIfGrown();
    boolean interrupted = Thread.interrupted(); // A channel would close at once.
    SharedFile file = null;
    try {
      file = SharedFile.createMemory(size);
      if (storage == null) {
        file.writeZeros(size);
      } else {
        file.write(this, 0);
      }
      map(file, MapMode.READ_WRITE, 0);
    } catch (IOException failure) {
      whyUnshared = "there is no shared memory for it: " + failure.getMessage();
      if (file != null) {
        file.close();
      }
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Adds an owner. */
  public Bytes retain() {
    if (owners.getAndUpdate(count -> count == 0 ? 0 : count + 1) == 0) {
      throw closed();
    }
    return this;
  }

  /** Takes away an owner. */
  public void release() {
    if (owners.decrementAndGet() == 0) {
      synchronized (this) {
        storage = null;
        if (free != null) {
          free.run();
        }
      }
    }
  }

  static IllegalStateException closed() {
    return new IllegalStateException("the tensor is closed");
  }

  public long size() {
    return size;
  }

  /** Returns the file in which a worker finds them for as long as they have an owner, or null. */
  public SharedFile file() {
    return open().file;
  }

  /** Returns where they start in the file. */
  public long offset() {
    return open().offset;
  }

  /** Returns why they could not be moved to shared memory, or null if that was not tried. */
  public String whyUnshared() {
    return whyUnshared;
  }

  /** Returns the integer of this many bytes that starts here. */
  long get(long at, int width) {
    Storage current = open();
    int access = enter(current);
    try {
      ByteBuffer chunk = current.chunks[(int) (at >> CHUNK_BITS)];
      return switch (width) {
        case Byte.BYTES -> chunk.get(within(at));
        case Short.BYTES -> chunk.getShort(within(at));
        case Integer.BYTES -> chunk.getInt(within(at));
        default -> chunk.getLong(within(at));
      };
    } finally {
      exit(current, access);
    }
  }

  void put(long at, int width, long bits) {
    Storage current = open();
    int access = enter(current);
    try {
      ByteBuffer chunk = current.chunks[(int) (at >> CHUNK_BITS)];
      switch (width) {
        case Byte.BYTES -> chunk.put(within(at), (byte) bits);
        case Short.BYTES -> chunk.putShort(within(at), (short) bits);
        case Integer.BYTES -> chunk.putInt(within(at), (int) bits);
        default -> chunk.putLong(within(at), bits);
      }
    } finally {
      exit(current, access);
    }
  }

  /** Passes all of them to the visitor, in order. */
  public <E extends Exception> void visit(Visitor<E> visitor) throws E {
    visit(0, size, visitor);
  }

  <E extends Exception> void visit(long start, long length, Visitor<E> visitor) throws E {
    Storage current = open();
    int access = enter(current);
    try {
      for (long done = 0; done < length; ) {
        long at = start + done;
        int count = (int) Math.min(length - done, CHUNK - within(at));
        ByteBuffer chunk = current.chunks[(int) (at >> CHUNK_BITS)];
        visitor.visit(ordered(chunk.slice(within(at), count)), done);
        done += count;
      }
    } finally {
      exit(current, access);
    }
  }

  public void writeTo(OutputStream out) throws IOException {
    visit(
        (piece, start) -> {
          byte[] copy = piece.hasArray() ? null : new byte[Math.min(WRITE_BYTES, piece.limit())];
          for (int at = 0; at < piece.limit(); at += WRITE_BYTES) {
            int count = Math.min(WRITE_BYTES, piece.limit() - at);
            if (copy == null) {
              out.write(piece.array(), piece.arrayOffset() + at, count);
            } else {
              piece.get(at, copy, 0, count);
              out.write(copy, 0, count);
            }
          }
        });
  }

  /**
   * Returns all of them, which must fit an array, in a buffer that stays valid when they are freed.
   * It is a copy only if need be.
   */
  ByteBuffer whole() {
    Storage current = open();
    if (current.file == null && current.chunks.length == 1) {
      return ordered(current.chunks[0].duplicate());
    }
    if (current.file != null && !Thread.currentThread().isInterrupted()) {
      try {
        return ordered(current.file.channel.map(MapMode.READ_ONLY, current.offset, size));
      } catch (IOException notKeptOpen) {
        // The copy below does as well.
      }
    }
    ByteBuffer joined = ordered(ByteBuffer.allocate(Math.toIntExact(size)));
    visit((piece, at) -> joined.put(piece));
    return joined.flip();
  }

  /** The source has the same size, and so its chunks end where these do. */
  void copyFrom(Bytes source) {
    source.visit((from, at) -> visit(at, from.limit(), (to, start) -> to.put(from)));
  }

  boolean hasContentsOf(Bytes other) {
    boolean[] same = {size == other.size};
    if (same[0]) {
      other.visit((x, at) -> visit(at, x.limit(), (y, start) -> same[0] &= x.equals(y)));
    }
    return same[0];
  }

  private Storage open() {
    Storage current = storage;
    if (current == null) {
      throw closed();
    }
    return current;
  }

  private static int enter(Storage current) {
    return current.mapping == null ? 0 : current.mapping.enter();
  }

  private void exit(Storage current, int access) {
    if (current.mapping != null) {
      current.mapping.exit(access);
    }
    Reference.reachabilityFence(this);
  }

  private ByteBuffer[] newChunks() {
    return new ByteBuffer[(int) ((size + CHUNK - 1) >> CHUNK_BITS)];
  }

  private int length(int chunk) {
    return (int) Math.min(CHUNK, size - ((long) chunk << CHUNK_BITS));
  }

  private static int within(long at) {
    return (int) at & (CHUNK - 1);
  }

  private static ByteBuffer ordered(ByteBuffer buffer) {
    return buffer.order(ByteOrder.LITTLE_ENDIAN);
  }
}
