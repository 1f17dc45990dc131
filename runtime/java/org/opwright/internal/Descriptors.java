package org.opwright.internal;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;

/**
 * Finds the path by which Linux lets another process open one of this process's files. The JDK
 * keeps a descriptor's number to itself, so it has to be looked for.
 */
final class Descriptors {
  /** Tests name a folder that is missing, to take the way that macOS does. */
  private static final Path LINKS =
      Path.of(System.getProperty("opwright.internal.descriptors", "/proc/self/fd"));

  private interface Test {
    boolean passes(Path link) throws IOException;
  }

  private Descriptors() {}

  static boolean havePaths() {
    return System.getProperty("os.name").equals("Linux") && Files.isDirectory(LINKS);
  }

  /** Returns the path of the open file that had this name, which no other has had. */
  static Path pathOf(String name) throws IOException {
    Path found = find(link -> Files.readSymbolicLink(link).toString().contains(name));
    if (found == null) {
      throw new FileNotFoundException(name);
    }
    return found;
  }

  /** Returns the path of a channel's descriptor, or null if there is none. */
  static Path pathOf(FileChannel channel) throws IOException {
    if (!havePaths()) {
      return null;
    }
    // The same file may be open many times, so the channel is marked by moving its position.
    long first = mark(channel);
    Path found = find(link -> isAt(link, first));
    boolean isCertain = found != null && isAt(found, mark(channel));
    channel.position(0);
    return isCertain ? found : null;
  }

  private static long mark(FileChannel channel) throws IOException {
    long position = ThreadLocalRandom.current().nextInt(1 << 30, Integer.MAX_VALUE);
    channel.position(position);
    return position;
  }

  private static boolean isAt(Path link, long position) throws IOException {
    Path details = link.getParent().resolveSibling("fdinfo").resolve(link.getFileName());
    return Files.readString(details).startsWith("pos:\t" + position + "\n");
  }

  private static Path find(Test test) throws IOException {
    List<Path> links;
    try (Stream<Path> listed = Files.list(LINKS.toRealPath())) {
      // A new descriptor is most often the highest.
      links = listed.sorted(Comparator.comparingInt(Descriptors::number).reversed()).toList();
    }
    for (Path link : links) {
      try {
        if (test.passes(link)) {
          return link;
        }
      } catch (IOException closedMeanwhile) {
        // It was another thread's.
      }
    }
    return null;
  }

  private static int number(Path link) {
    return Integer.parseInt(link.getFileName().toString());
  }
}
