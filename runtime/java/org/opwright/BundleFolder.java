package org.opwright;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipException;
import java.util.zip.ZipInputStream;

/**
 * The unpacked copy of one bundle.
 *
 * <p>It is never trusted: every start compares its files with the jar's checksums, and writes those
 * that differ. So the first start, one after a kill, and one after damage all take the same path.
 */
final class BundleFolder {
  static final String PYTHON = "bin/python";

  private static final int BUFFER_BYTES = 1 << 18;
  private static final long MEGABYTE = 1_000_000;

  /** When each folder was last found whole, by {@link System#nanoTime}. */
  private static final Map<Path, Long> CHECKED = new ConcurrentHashMap<>();

  static final class DamagedJar extends IOException {
    private static final long serialVersionUID = 1;

    DamagedJar(String reason) {
      super("its jar is damaged (" + reason + "); build or fetch the jar again");
    }
  }

  private record Expected(long checksum, long size) {}

  private final Bundle bundle;
  private final Path folder;
  private final Map<String, Expected> listing = new HashMap<>();
  private final byte[] buffer = new byte[BUFFER_BYTES];

  private BundleFolder(Bundle bundle, Path folder) throws IOException {
    this.bundle = bundle;
    this.folder = folder;
    try {
      for (String line : bundle.listing()) {
        if (!line.startsWith("#")) {
          String[] parts = line.split(" ", 3);
          listing.put(
              parts[2], new Expected(Long.parseLong(parts[0], 16), Long.parseLong(parts[1])));
        }
      }
    } catch (IOException | NumberFormatException | IndexOutOfBoundsException unreadable) {
      throw new DamagedJar("its list of files cannot be read");
    }
  }

  /** Makes the folder hold the whole bundle, and tells whether that took any writing. */
  static boolean complete(Bundle bundle, Path folder) throws IOException {
    long asked = System.nanoTime();
    // A JVM may lock a file only once, and an interned string is shared by all class loaders.
    synchronized (("opwright bundle " + bundle.id()).intern()) {
      if (CHECKED.getOrDefault(folder, asked) - asked > 0) {
        return false; // Another process of the pool has just seen to it.
      }
      folder.toFile().setLastModified(System.currentTimeMillis()); // Marks it as in use.
      BundleFolder copy = new BundleFolder(bundle, folder);
      boolean isWhole = copy.faults().isEmpty();
      if (!isWhole) {
        copy.mendUnderLock();
      }
      CHECKED.put(folder, System.nanoTime());
      return !isWhole;
    }
  }

  private Map<String, Expected> faults() {
    Map<String, Expected> faults = new HashMap<>(listing);
    faults.entrySet().removeIf(file -> isIntact(file.getKey(), file.getValue()));
    return faults;
  }

  private boolean isIntact(String name, Expected expected) {
    File file = new File(folder.toFile(), name);
    if (name.endsWith(".nbi") || name.endsWith(".nbc")) {
      return file.length() > 0; // Numba adds to the cache of a function that has `cache=True`.
    }
    if (file.length() != expected.size() || (name.equals(PYTHON) && !file.canExecute())) {
      return false;
    }
    try (InputStream in = new FileInputStream(file)) {
      return copy(in, OutputStream.nullOutputStream()) == expected.checksum();
    } catch (IOException unreadable) {
      return false;
    }
  }

  private void mendUnderLock() throws IOException {
    Path lock = Files.createDirectories(folder, BundleCache.OWNER_ONLY).resolve(".lock");
    try (FileChannel channel =
        FileChannel.open(lock, Set.of(CREATE, WRITE), BundleCache.OWNER_ONLY)) {
      if (!lock.toFile().setExecutable(true) || !Files.isExecutable(lock)) {
        throw new IOException("its file system does not let programs run");
      }
      channel.lock(); // It ends with the channel, or with this process.
      Path partial = folder.resolve(".partial");
      Files.deleteIfExists(partial);
      Map<String, Expected> faults = faults(); // The last holder of the lock may have left none.
      long needed = faults.values().stream().mapToLong(Expected::size).sum();
      long free = folder.toFile().getUsableSpace();
      if (needed > free) {
        throw new IOException(
            "it needs " + (needed / MEGABYTE + 1) + " MB, and " + free / MEGABYTE + " MB are free");
      }
      if (!faults.isEmpty()) {
        extract(faults, partial);
      }
    }
  }

  /** Files arrive by renaming, so a worker that is running never reads half of one. */
  private void extract(Map<String, Expected> wanted, Path partial) throws IOException {
    List<Path> written = new ArrayList<>();
    try (ZipInputStream archive =
        new ZipInputStream(new BufferedInputStream(bundle.archive(), BUFFER_BYTES))) {
      while (!wanted.isEmpty()) {
        ZipEntry entry = nextEntry(archive);
        Expected expected = wanted.remove(entry.getName());
        if (expected != null) {
          try (OutputStream out = Files.newOutputStream(create(partial))) {
            if (copy(archive, out) != expected.checksum()) {
              throw new ZipException(entry.getName() + " is not as listed");
            }
          }
          Path path = folder.resolve(entry.getName());
          Files.createDirectories(path.getParent());
          written.add(Files.move(partial, path, ATOMIC_MOVE));
        }
      }
    } catch (IOException failure) {
      written.add(partial);
      written.forEach(path -> path.toFile().delete()); // A full disk gets its room back.
      boolean isTheJars = failure instanceof ZipException || failure instanceof EOFException;
      throw isTheJars ? new DamagedJar(failure.getMessage()) : failure;
    }
  }

  private static ZipEntry nextEntry(ZipInputStream archive) throws IOException {
    try {
      ZipEntry entry = archive.getNextEntry();
      if (entry == null) {
        throw new ZipException("its archive ends early");
      }
      return entry;
    } catch (IllegalArgumentException notUtf8) {
      throw new ZipException("a file's name cannot be read");
    }
  }

  /** A stream of a ZIP archive does not say which files are programs, so all may be run. */
  private static Path create(Path file) throws IOException {
    return Files.createFile(file, BundleCache.OWNER_ONLY);
  }

  /** Returns the CRC-32 of what it copied. */
  private long copy(InputStream in, OutputStream out) throws IOException {
    CRC32 checksum = new CRC32();
    for (int count; (count = in.readNBytes(buffer, 0, buffer.length)) > 0; ) {
      checksum.update(buffer, 0, count);
      out.write(buffer, 0, count);
    }
    return checksum.getValue();
  }
}
