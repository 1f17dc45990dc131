package org.opwright;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/**
 * How a {@link Worker} starts its processes, and what it allows them.
 *
 * @param python null to look for one
 * @param environment what to add to this process's environment
 * @param timeout null for none
 */
record WorkerSettings(
    String python,
    Map<String, String> environment,
    Duration timeout,
    Duration setupTimeout,
    int processes,
    int queueCapacity,
    long maxResultBytes) {
  static final String THREADS = "OPWRIGHT_NUM_THREADS";

  private static final String PYTHON_PROPERTY = "opwright.python";
  private static final boolean WINDOWS = File.separatorChar == '\\';

  /** Runs the newest of the workers that it is given. Double quotes would be lost on Windows. */
  private static final String CHOOSER =
      """
      import importlib, runpy, sys
      workers, problems = [], []
      for name in sys.argv[1:]:
          try:
              workers.append(importlib.import_module(name))
          except Exception as error:
              problems.append(f'{name}: {error}')
      if not workers:
          sys.exit('; '.join(problems))
      newest = max(workers, key=lambda worker: getattr(worker, 'REVISION', 0))
      runpy.run_module(newest.__name__, run_name='__main__')
      """;

  /** A Python to try, and where its name came from. */
  record Candidate(String command, String source) {}

  List<Candidate> candidates() {
    if (python != null) {
      return List.of(new Candidate(python, "the worker's setting"));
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

  /** Each of the packages may carry a runtime, and with it a worker. */
  Process launch(Candidate candidate, Collection<String> packages) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(
            locate(candidate.command()), "-P", "-c", CHOOSER, "opwright_runtime._worker");
    packages.forEach(name -> builder.command().add(name + "._runtime._worker"));
    builder.environment().putAll(environment);
    if (processes > 1 && variable(THREADS).isEmpty()) {
      int share = Math.max(1, Runtime.getRuntime().availableProcessors() / processes);
      builder.environment().put(THREADS, Integer.toString(share));
    }
    return builder.start();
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
    return environment.getOrDefault(name, Objects.toString(System.getenv(name), ""));
  }
}
