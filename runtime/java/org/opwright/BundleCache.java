package org.opwright;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The folder into which one user's programs unpack bundles. Nobody else can write to it. */
final class BundleCache {
  static final Pattern ID = Pattern.compile("(\\w[\\w.-]*)-[0-9a-f]{16}");
  static final FileAttribute<?> OWNER_ONLY =
      PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));

  private static final String CHOSEN = "OPWRIGHT_CACHE_DIR";
  private static final int WRITABLE_BY_OTHERS = 0022;
  private static final Duration KEPT_UNUSED = Duration.ofDays(30);
  private static final int KEPT_VERSIONS = 3;

  private BundleCache() {}

  /** Returns a folder that holds the whole bundle, which is unpacked or mended if need be. */
  static Path unpacked(Bundle bundle, UnaryOperator<String> environment) throws IOException {
    int user = userId();
    StringBuilder failures = new StringBuilder();
    for (String place : places(environment, user)) {
      try {
        Path folder = privateFolder(Path.of(place).toAbsolutePath(), user).resolve(bundle.id());
        if (BundleFolder.complete(bundle, folder)) {
          removeStale(folder);
        }
        return folder;
      } catch (BundleFolder.DamagedJar damaged) {
        throw damaged; // No other place would do better.
      } catch (IOException | InvalidPathException failure) {
        failures.append("\n" + place + ": " + describe(failure));
      }
    }
    throw new IOException(
        "cannot be unpacked. Set " + CHOSEN + " to a folder where it can. Tried:" + failures);
  }

  /** A container's user often has no home, so the last resort is the temporary folder. */
  private static List<String> places(UnaryOperator<String> environment, int user) {
    String name = "bundles-" + user;
    if (!environment.apply(CHOSEN).isEmpty()) {
      return List.of(environment.apply(CHOSEN) + "/" + name);
    }
    List<String> places = new ArrayList<>();
    Stream.of(
            environment.apply("XDG_CACHE_HOME"),
            environment.apply("HOME").isEmpty() ? "" : environment.apply("HOME") + "/.cache",
            System.getProperty("user.home") + "/.cache")
        .filter(cache -> cache.startsWith("/"))
        .findFirst()
        .ifPresent(cache -> places.add(cache + "/opwright/" + name));
    places.add(System.getProperty("java.io.tmpdir") + "/opwright-" + name);
    return places;
  }

  private static Path privateFolder(Path folder, int user) throws IOException {
    if (!Files.exists(folder, NOFOLLOW_LINKS)) {
      Files.createDirectories(folder.getParent());
      Files.createDirectories(folder, OWNER_ONLY);
    }
    Map<String, Object> found =
        Files.readAttributes(folder, "unix:uid,mode,isDirectory", NOFOLLOW_LINKS);
    if (!found.get("isDirectory").equals(true) || !found.get("uid").equals(user)) {
      throw new IOException("it is not a folder that this user owns");
    }
    if (((int) found.get("mode") & WRITABLE_BY_OTHERS) != 0) {
      throw new IOException("other users can write to it");
    }
    return folder;
  }

  /** The JDK knows only the user's name, and in a container there may be none. */
  private static int userId() throws IOException {
    for (String line : Files.readAllLines(Path.of("/proc/self/status"), ISO_8859_1)) {
      if (line.startsWith("Uid:")) {
        return Integer.parseUnsignedInt(line.split("\\s+")[2]); // the effective one
      }
    }
    throw new IOException("/proc/self/status does not name this process's user");
  }

  private static String describe(Exception failure) {
    if (failure instanceof AccessDeniedException denied) {
      return "no permission to write " + denied.getFile();
    }
    boolean hasOnlyAPath = failure instanceof FileSystemException bare && bare.getReason() == null;
    return hasOnlyAPath ? failure.toString() : failure.getMessage();
  }

  /** Each build of a bundle has a folder of its own, which would otherwise stay for ever. */
  private static void removeStale(Path current) {
    File[] others = current.getParent().toFile().listFiles(file -> !file.equals(current.toFile()));
    List<File> newestFirst =
        Stream.of(others == null ? new File[0] : others)
            .filter(file -> ID.matcher(file.getName()).matches())
            .sorted(Comparator.comparing(File::lastModified).reversed())
            .toList();
    long oldestKept = System.currentTimeMillis() - KEPT_UNUSED.toMillis();
    int versions = 1;
    for (File other : newestFirst) {
      boolean isSurplus =
          nameOf(other).equals(nameOf(current.toFile())) && ++versions > KEPT_VERSIONS;
      if (isSurplus || other.lastModified() < oldestKept) {
        removeUnlessRunning(other.toPath());
      }
    }
  }

  private static String nameOf(File folder) {
    return ID.matcher(folder.getName()).replaceFirst("$1");
  }

  private static void removeUnlessRunning(Path folder) {
    try (Stream<Path> files = Files.walk(folder)) {
      String python = folder.toRealPath().resolve(BundleFolder.PYTHON).toString();
      if (ProcessHandle.allProcesses()
          .noneMatch(process -> process.info().command().orElse("").startsWith(python))) {
        files.sorted(Comparator.reverseOrder()).forEach(path -> path.toFile().delete());
      }
    } catch (IOException | UncheckedIOException gone) {
      // Another program is removing it.
    }
  }
}
