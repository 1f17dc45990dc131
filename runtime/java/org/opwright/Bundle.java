package org.opwright;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLConnection;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Properties;

/**
 * A Python with the ops' packages, which {@code opwright build bundle} put into a jar.
 *
 * <p>It is three kinds of resource, whose names stay apart in a fat jar: an archive, the list of
 * the files in that, and for each package an index that leads to both.
 *
 * @param id its name and the digest of its archive
 * @param needs the system libraries that it loads
 */
record Bundle(ClassLoader loader, String id, List<String> packages, String needs) {
  /** This machine, as Maven's classifiers name it. */
  static final String PLATFORM = system() + "-" + architecture();

  private static final String FOLDER = "META-INF/opwright/" + PLATFORM + "/";

  /** Returns the bundle for this machine that has the most of these packages, or null. */
  static Bundle find(List<String> packages) throws IOException {
    List<Bundle> found = new ArrayList<>();
    ClassLoader[] loaders = {
      Bundle.class.getClassLoader(), Thread.currentThread().getContextClassLoader()
    };
    for (String name : packages.isEmpty() ? List.of("any-package") : packages) {
      for (ClassLoader loader : loaders) {
        if (loader != null) {
          for (URL index : Collections.list(loader.getResources(FOLDER + name + ".properties"))) {
            found.add(read(loader, index));
          }
        }
      }
    }
    return found.stream()
        .reduce((best, next) -> next.count(packages) > best.count(packages) ? next : best)
        .orElse(null);
  }

  boolean hasAll(List<String> wanted) {
    return packages.containsAll(wanted);
  }

  /** Returns the lines of its {@code contents.txt}. */
  List<String> listing() throws IOException {
    try (InputStream in = open(".txt")) {
      return new String(in.readAllBytes(), UTF_8).lines().toList();
    }
  }

  /** Returns its files, as a ZIP archive. */
  InputStream archive() throws IOException {
    return open(".zip");
  }

  private InputStream open(String suffix) throws IOException {
    InputStream in = loader.getResourceAsStream(FOLDER + id + suffix);
    if (in == null) {
      throw new IOException("its jar is damaged: it lacks " + FOLDER + id + suffix);
    }
    return in;
  }

  private long count(List<String> wanted) {
    return wanted.stream().filter(packages::contains).count();
  }

  private static Bundle read(ClassLoader loader, URL index) throws IOException {
    URLConnection connection = index.openConnection();
    connection.setUseCaches(false); // Or the jar would stay open after its loader is closed.
    Properties properties = new Properties();
    try (InputStream in = connection.getInputStream()) {
      properties.load(in);
    }
    String id = properties.getProperty("id", "");
    if (!BundleCache.ID.matcher(id).matches()) {
      throw new IOException(index + " is damaged");
    }
    List<String> packages = List.of(properties.getProperty("packages", "").split(" "));
    return new Bundle(loader, id, packages, properties.getProperty("needs"));
  }

  private static String system() {
    String name = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    return name.startsWith("mac") ? "osx" : name.split(" ")[0];
  }

  private static String architecture() {
    String name = System.getProperty("os.arch");
    return switch (name) {
      case "amd64" -> "x86_64";
      case "aarch64" -> "aarch_64";
      case "ppc64le" -> "ppcle_64";
      case "s390x" -> "s390_64";
      default -> name;
    };
  }
}
