package org.opwright.internal;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.lang.ref.Cleaner;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.StringJoiner;
import java.util.UUID;
import java.util.concurrent.Semaphore;

/**
 * A file that workers map: one of the program's own, or shared memory.
 *
 * <p>Shared memory is a file that only this user can open, and that goes when this process does,
 * however it ends. It grows only by writing, which fails cleanly where touching a mapping of memory
 * that does not exist would be a SIGBUS.
 */
public final class SharedFile implements AutoCloseable {
  private static final String FOLDER_PROPERTY = "opwright.sharedFolder";
  private static final boolean POSIX =
      FileSystems.getDefault().supportedFileAttributeViews().contains("posix");

  /** The most files of each kind that are kept open. The program needs descriptors too. */
  private static final int MAX_OPEN = 256;

  private static final int MAX_TRIES = 100;
  private static final Semaphore MEMORY_PERMITS = new Semaphore(MAX_OPEN);
  private static final Semaphore FILE_PERMITS = new Semaphore(MAX_OPEN);

  /** The JDK copies each write through native memory, which stays in cache this way. */
  private static final int WRITE_BYTES = 1 << 18;

  private static Path sweptFolder;
  private static Process sweeper;

  final FileChannel channel;
  private final Path path;
  private final long inode;
  private final boolean needsChannel;
  private final Cleaner.Cleanable cleanable;

  private SharedFile(
      FileChannel channel, Path path, long inode, Semaphore permits, Closeable closing) {
    this.channel = channel;
    this.path = path;
    this.inode = inode;
    this.needsChannel = permits != null;
    this.cleanable = Background.CLEANER.register(this, () -> release(closing, permits));
  }

  /**
   * Opens a file of the program's. Where it can, it gives workers a path through this process's
   * descriptor, which leads to the same file after another has taken its name.
   */
  static SharedFile open(Path file) throws IOException {
    for (int tries = 0; tries < MAX_TRIES; tries++) {
      long inode = inodeOf(file);
      FileChannel channel = FileChannel.open(file);
      try {
        Path descriptor = FILE_PERMITS.availablePermits() > 0 ? Descriptors.pathOf(channel) : null;
        long ownInode = descriptor == null ? 0 : inodeOf(descriptor);
        if (descriptor != null && FILE_PERMITS.tryAcquire()) {
          return new SharedFile(channel, descriptor, ownInode, FILE_PERMITS, channel);
        }
        Path real = file.toRealPath();
        if (inodeOf(real) == inode) {
          return new SharedFile(channel, real, inode, null, channel);
        }
      } catch (IOException | RuntimeException failure) {
        channel.close();
        throw failure;
      }
      channel.close(); // The file was replaced meanwhile, so the channel may have either one.
    }
    throw new IOException(file + " was replaced each time that it was opened");
  }

  /** Returns empty shared memory in a folder that has room for this size, or says why it cannot. */
  public static SharedFile createMemory(long size) throws IOException {
    if (!MEMORY_PERMITS.tryAcquire()) {
      throw new IOException(MAX_OPEN + " pieces of shared memory are in use already");
    }
    StringJoiner problems = new StringJoiner("; ");
    for (String folder : folders()) {
      try {
        if (new File(folder).isDirectory() && new File(folder).getUsableSpace() >= size) {
          return createIn(Path.of(folder).toAbsolutePath());
        }
        problems.add(folder + " is missing or has no room");
      } catch (IOException | InvalidPathException unusable) {
        problems.add(folder + ": " + unusable);
      }
    }
    MEMORY_PERMITS.release();
    throw new IOException(problems.toString());
  }

  private static List<String> folders() {
    String chosen = System.getProperty(FOLDER_PROPERTY, "");
    if (!chosen.isEmpty()) {
      return List.of(chosen);
    }
    String temporary = System.getProperty("java.io.tmpdir");
    return POSIX ? List.of("/dev/shm", temporary) : List.of(temporary);
  }

  private static SharedFile createIn(Path folder) throws IOException {
    String name = "opwright-" + UUID.randomUUID();
    if (!POSIX) {
      // Windows keeps the name until the last handle closes. Its temporary folder is private.
      Path file = folder.resolve(name);
      FileChannel channel = FileChannel.open(file, CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
      return new SharedFile(channel, file, 0, MEMORY_PERMITS, channel);
    }
    // Linux loses the name at once, and reaches the file through this process's descriptor.
    boolean nameless = Descriptors.havePaths();
    Path file = (nameless ? folder : sweptFolder(folder)).resolve(name);
    FileChannel channel =
        FileChannel.open(
            file,
            nameless
                ? Set.of(CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE)
                : Set.of(CREATE_NEW, READ, WRITE),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    Closeable closing =
        () -> {
          channel.close();
          Files.deleteIfExists(file);
        };
    try {
      Path path = nameless ? Descriptors.pathOf(name) : file;
      return new SharedFile(channel, path, inodeOf(path), MEMORY_PERMITS, closing);
    } catch (IOException failure) {
      closing.close();
      throw failure;
    }
  }

  /** Returns a private folder, which a shell removes as soon as this process is gone. */
  private static synchronized Path sweptFolder(Path parent) throws IOException {
    if (sweeper == null || !sweeper.isAlive()) {
      sweptFolder = Files.createTempDirectory(parent, "opwright-");
      String script = "trap '' HUP INT TERM; read line; /bin/rm -rf \"$0\"";
      sweeper =
          new ProcessBuilder("/bin/sh", "-c", script, sweptFolder.toString())
              .redirectOutput(Redirect.DISCARD)
              .redirectError(Redirect.DISCARD)
              .start();
    }
    return sweptFolder;
  }

  private static long inodeOf(Path file) throws IOException {
    boolean unix = file.getFileSystem().supportedFileAttributeViews().contains("unix");
    return unix ? (Long) Files.getAttribute(file, "unix:ino") : 0;
  }

  private static void release(Closeable closing, Semaphore permits) {
    try {
      closing.close();
    } catch (IOException failure) {
      // It goes with the process.
    }
    if (permits != null) {
      permits.release();
    }
  }

  /** Returns the path by which a worker opens it. */
  public String path() {
    return path.toString();
  }

  /** Returns what tells it from a file that has since taken its path, or 0 if none can. */
  public long inode() {
    return inode;
  }

  public void write(Bytes bytes, long position) throws IOException {
    bytes.visit(
        (piece, at) -> {
          for (int done = 0; done < piece.limit(); ) {
            int count = Math.min(WRITE_BYTES, piece.limit() - done);
            done += channel.write(piece.slice(done, count), position + at + done);
          }
        });
  }

  void writeZeros(long size) throws IOException {
    ByteBuffer zeros = ByteBuffer.allocate(WRITE_BYTES);
    for (long at = 0; at < size; ) {
      at += channel.write(zeros.clear().limit((int) Math.min(WRITE_BYTES, size - at)), at);
    }
  }

  /** Tells whether workers go through this process's descriptor, which must then stay open. */
  boolean needsChannel() {
    return needsChannel;
  }

  /** Shared memory goes once no process maps it. */
  @Override
  public void close() {
    cleanable.clean();
  }
}
