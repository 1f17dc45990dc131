package org.opwright.internal;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.DELETE_ON_CLOSE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.lang.ref.Cleaner;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryStream;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Semaphore;

/**
 * Shared memory: a file that only this user can open, and that goes when this process does,
 * however it ends. It grows only by writing, which fails cleanly where touching a mapping of
 * memory that does not exist would be a SIGBUS.
 */
public final class Segment implements AutoCloseable {
  private static final String FOLDER_PROPERTY = "opwright.sharedFolder";
  private static final boolean POSIX =
      FileSystems.getDefault().supportedFileAttributeViews().contains("posix");

  /** Tests name a folder that is missing, to take the way that macOS does. */
  private static final Path DESCRIPTORS =
      Path.of(System.getProperty("opwright.internal.descriptors", "/proc/self/fd"));

  /** Each holds a descriptor, and the program needs some too. */
  private static final Semaphore ALLOWED = new Semaphore(256);

  /** The JDK copies each write through native memory, which stays in cache this way. */
  private static final int WRITE_BYTES = 1 << 18;

  private static Path sweptFolder;
  private static Process sweeper;

  final FileChannel channel;
  private final Place place;
  private final Cleaner.Cleanable cleanable;

  private Segment(FileChannel channel, Place place, Closeable release) {
    this.channel = channel;
    this.place = place;
    this.cleanable = Background.CLEANER.register(this, () -> release(release));
  }

  /** Returns an empty segment in a folder that has room for this size, or null. */
  public static Segment create(long size) {
    if (!ALLOWED.tryAcquire()) {
      return null;
    }
    for (String folder : folders()) {
      try {
        if (new File(folder).isDirectory() && new File(folder).getUsableSpace() >= size) {
          return createIn(Path.of(folder).toAbsolutePath());
        }
      } catch (IOException | InvalidPathException unusable) {
        // The next folder may do, and the pipe always does.
      }
    }
    ALLOWED.release();
    return null;
  }

  private static List<String> folders() {
    String chosen = System.getProperty(FOLDER_PROPERTY, "");
    if (!chosen.isEmpty()) {
      return List.of(chosen);
    }
    String temporary = System.getProperty("java.io.tmpdir");
    return POSIX ? List.of("/dev/shm", temporary) : List.of(temporary);
  }

  private static Segment createIn(Path folder) throws IOException {
    String name = "opwright-" + UUID.randomUUID();
    if (!POSIX) {
      // Windows keeps the name until the last handle closes. Its temporary folder is private.
      Path file = folder.resolve(name);
      FileChannel channel = FileChannel.open(file, CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE);
      return new Segment(channel, Place.of(file, 0), channel);
    }
    // Linux loses the name at once, and reaches the file through this process's descriptor.
    boolean nameless = Files.isDirectory(DESCRIPTORS);
    Path file = (nameless ? folder : sweptFolder(folder)).resolve(name);
    FileChannel channel =
        FileChannel.open(
            file,
            nameless
                ? Set.of(CREATE_NEW, READ, WRITE, DELETE_ON_CLOSE)
                : Set.of(CREATE_NEW, READ, WRITE),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    Closeable release =
        () -> {
          channel.close();
          Files.deleteIfExists(file);
        };
    try {
      return new Segment(channel, Place.of(nameless ? descriptorOf(name) : file, 0), release);
    } catch (IOException failure) {
      release.close();
      throw failure;
    }
  }

  private static Path descriptorOf(String name) throws IOException {
    try (DirectoryStream<Path> links = Files.newDirectoryStream(DESCRIPTORS.toRealPath())) {
      for (Path link : links) {
        try {
          if (Files.readSymbolicLink(link).toString().contains(name)) {
            return link;
          }
        } catch (IOException closedMeanwhile) {
          // It was another thread's.
        }
      }
    }
    throw new FileNotFoundException(name);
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

  private static void release(Closeable release) {
    try {
      release.close();
    } catch (IOException failure) {
      // It goes with the process.
    }
    ALLOWED.release();
  }

  public Place place() {
    return place;
  }

  public void write(Bytes bytes, long position) throws IOException {
    for (ByteBuffer chunk : bytes.chunks()) {
      while (chunk.hasRemaining()) {
        ByteBuffer piece = chunk.slice(chunk.position(), Math.min(WRITE_BYTES, chunk.remaining()));
        int written = channel.write(piece, position);
        chunk.position(chunk.position() + written);
        position += written;
      }
    }
  }

  void writeZeros(long size) throws IOException {
    ByteBuffer zeros = ByteBuffer.allocate(WRITE_BYTES);
    for (long at = 0; at < size; ) {
      at += channel.write(zeros.clear().limit((int) Math.min(WRITE_BYTES, size - at)), at);
    }
  }

  /** The memory goes once no process maps it. */
  @Override
  public void close() {
    cleanable.clean();
  }
}
