package org.opwright;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;

/** Finds a Python, and starts a worker in it. */
final class Launcher {
  private static final String PYTHON_PROPERTY = "opwright.python";
  private static final boolean WINDOWS = File.separatorChar == '\\';

  /** Starts the process, and returns once it has shown that it is a worker. */
  interface Starter {
    void start(ProcessBuilder command) throws IOException;
  }

  /** A Python to try, and where its name came from. */
  private record Candidate(String command, String source) {
    @Override
    public String toString() {
      return command + " (" + source + ")";
    }
  }

  private final WorkerSettings settings;
  private final List<String> packages;
  private final List<String> modules = new ArrayList<>();
  private final StringBuilder tried = new StringBuilder();

  /** Each of the packages may carry a runtime, and with it a worker. */
  Launcher(WorkerSettings settings, List<String> packages) {
    this.settings = settings;
    this.packages = packages;
    modules.add("opwright_runtime._worker");
    packages.forEach(name -> modules.add(name + "._runtime._worker"));
  }

  void launch(Starter starter) {
    Candidate named = namedPython();
    if (!(named != null ? startsIn(named, starter) : search(starter))) {
      throw new WorkerException(
          "no Python could start a worker. Set OPWRIGHT_PYTHON to one that has the ops' package"
              + " installed, or put a bundle on the class path. Tried:"
              + tried);
    }
  }

  private boolean search(Starter starter) {
    Bundle bundle;
    try {
      bundle = Bundle.find(packages);
    } catch (IOException unreadable) {
      note("the class path", unreadable.getMessage());
      return false;
    }
    if (bundle != null && bundle.hasAll(packages)) {
      return startsIn(bundle, starter);
    }
    note("the class path", "no bundle for " + Bundle.PLATFORM + " has " + packages);
    for (Candidate python : installedPythons()) {
      if (startsIn(python, starter)) {
        return true;
      }
    }
    // A bundle that lacks one package still serves the others.
    return bundle != null && startsIn(bundle, starter);
  }

  private boolean startsIn(Bundle bundle, Starter starter) {
    Path python;
    try {
      python = BundleCache.unpacked(bundle, this::variable).resolve(BundleFolder.PYTHON);
    } catch (IOException failure) {
      note("the bundle " + bundle.id(), failure.getMessage());
      return false;
    }
    if (packages.isEmpty()) {
      bundle.packages().forEach(name -> modules.add(name + "._runtime._worker"));
    }
    String source = "the bundle, which needs " + bundle.needs();
    return startsIn(new Candidate(python.toString(), source), starter);
  }

  private boolean startsIn(Candidate python, Starter starter) {
    for (String module : modules) {
      try {
        starter.start(command(python, module));
        return true;
      } catch (IOException | DeadlineExceededException failure) {
        note(python.toString(), failure.getMessage());
        return false; // The fault is the Python's, so another module would do no better.
      } catch (WorkerException failure) {
        note(python.toString(), failure.getMessage());
      }
    }
    return false;
  }

  private void note(String place, String failure) {
    tried.append("\n  " + place + ": " + failure.replace("\n", "\n    "));
  }

  /** Returns null if the user names none. */
  private Candidate namedPython() {
    if (settings.python() != null) {
      return new Candidate(settings.python(), "the worker's setting");
    }
    if (!System.getProperty(PYTHON_PROPERTY, "").isEmpty()) {
      return new Candidate(System.getProperty(PYTHON_PROPERTY), PYTHON_PROPERTY);
    }
    if (!variable("OPWRIGHT_PYTHON").isEmpty()) {
      return new Candidate(variable("OPWRIGHT_PYTHON"), "OPWRIGHT_PYTHON");
    }
    return null;
  }

  private List<Candidate> installedPythons() {
    List<Candidate> candidates = new ArrayList<>();
    addEnvironment(candidates, "VIRTUAL_ENV", WINDOWS ? "Scripts/python.exe" : "bin/python");
    addEnvironment(candidates, "CONDA_PREFIX", WINDOWS ? "python.exe" : "bin/python");
    // On Windows, python3 is most often a stub that offers to install one.
    for (String name : WINDOWS ? List.of("python", "python3") : List.of("python3", "python")) {
      candidates.add(new Candidate(name, "PATH"));
    }
    return candidates;
  }

  private void addEnvironment(List<Candidate> candidates, String prefix, String path) {
    if (!variable(prefix).isEmpty()) {
      candidates.add(new Candidate(new File(variable(prefix), path).getPath(), prefix));
    }
  }

  /** The worker is told of all the modules, and hands over to the newest. */
  private ProcessBuilder command(Candidate python, String module) throws FileNotFoundException {
    ProcessBuilder builder = new ProcessBuilder(locate(python.command()), "-P", "-m", module);
    builder.command().addAll(modules);
    builder.environment().putAll(settings.environment());
    if (settings.processes() > 1 && variable(WorkerSettings.THREADS).isEmpty()) {
      int share = Math.max(1, Runtime.getRuntime().availableProcessors() / settings.processes());
      builder.environment().put(WorkerSettings.THREADS, Integer.toString(share));
    }
    return builder;
  }

  /** The JDK would search this process's PATH, and the working directory if that is empty. */
  private String locate(String command) throws FileNotFoundException {
    if (new File(command).getParent() != null) {
      return command;
    }
    boolean lacksSuffix = WINDOWS && !command.toLowerCase(Locale.ROOT).endsWith(".exe");
    for (String folder : variable("PATH").split(File.pathSeparator)) {
      File file = new File(folder, lacksSuffix ? command + ".exe" : command);
      if (!folder.isEmpty() && file.isFile() && file.canExecute()) {
        return file.getPath();
      }
    }
    throw new FileNotFoundException("not found on PATH");
  }

  private String variable(String name) {
    // The map that getenv() gives minds letter case even on Windows, which has `Path`.
    return settings.environment().getOrDefault(name, Objects.toString(System.getenv(name), ""));
  }
}
