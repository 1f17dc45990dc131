package org.opwright;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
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
  private record Candidate(String command, String source) {}

  private final WorkerSettings settings;
  private final List<String> modules = new ArrayList<>();
  private final StringBuilder tried = new StringBuilder();

  /** Each of the packages may carry a runtime, and with it a worker. */
  Launcher(WorkerSettings settings, List<String> packages) {
    this.settings = settings;
    modules.add("opwright_runtime._worker");
    packages.forEach(name -> modules.add(name + "._runtime._worker"));
  }

  void launch(Starter starter) {
    for (Candidate python : candidates()) {
      if (startsIn(python, starter)) {
        return;
      }
    }
    throw new WorkerException(
        "no Python could start a worker. Set OPWRIGHT_PYTHON to one that has the ops' package"
            + " installed. Tried:"
            + tried);
  }

  private boolean startsIn(Candidate python, Starter starter) {
    for (String module : modules) {
      try {
        starter.start(command(python, module));
        return true;
      } catch (IOException | DeadlineExceededException failure) {
        note(python, failure.getMessage());
        return false; // The fault is the Python's, so another module would do no better.
      } catch (WorkerException failure) {
        note(python, failure.getMessage());
      }
    }
    return false;
  }

  private void note(Candidate python, String failure) {
    tried.append("\n  " + python.command() + " (" + python.source() + "): ");
    tried.append(failure.replace("\n", "\n    "));
  }

  private List<Candidate> candidates() {
    if (settings.python() != null) {
      return List.of(new Candidate(settings.python(), "the worker's setting"));
    }
    if (!System.getProperty(PYTHON_PROPERTY, "").isEmpty()) {
      return List.of(new Candidate(System.getProperty(PYTHON_PROPERTY), PYTHON_PROPERTY));
    }
    if (!variable("OPWRIGHT_PYTHON").isEmpty()) {
      return List.of(new Candidate(variable("OPWRIGHT_PYTHON"), "OPWRIGHT_PYTHON"));
    }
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
