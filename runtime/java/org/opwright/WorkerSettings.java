package org.opwright;

import java.io.File;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;

/**
 * How a {@link Worker} starts its processes.
 *
 * @param python null to look for one
 * @param environment what to add to this process's environment
 * @param timeout null for none
 */
record WorkerSettings(String python, Map<String, String> environment, Duration timeout) {
  private static final String PYTHON_PROPERTY = "opwright.python";
  private static final Duration SHORTEST_START = Duration.ofSeconds(10);
  private static final Duration DEFAULT_START = Duration.ofMinutes(2);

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

  /** Returns the limit on starting Python and on importing a project, which may outlast a call. */
  Duration startTimeout() {
    if (timeout == null) {
      return DEFAULT_START;
    }
    return timeout.compareTo(SHORTEST_START) > 0 ? timeout : SHORTEST_START;
  }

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
    for (String prefix : List.of("VIRTUAL_ENV", "CONDA_PREFIX")) {
      if (!variable(prefix).isEmpty()) {
        candidates.add(new Candidate(new File(variable(prefix), "bin/python").getPath(), prefix));
      }
    }
    candidates.add(new Candidate("python3", "PATH"));
    candidates.add(new Candidate("python", "PATH"));
    return candidates;
  }

  /** Each of the packages may carry a runtime, and with it a worker. */
  Process launch(Candidate candidate, Collection<String> packages) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(
            locate(candidate.command()), "-P", "-c", CHOOSER, "opwright_runtime._worker");
    packages.forEach(name -> builder.command().add(name + "._runtime._worker"));
    builder.environment().putAll(environment);
    return builder.start();
  }

  /** The JDK would search this process's PATH, and the working directory if that is empty. */
  private String locate(String command) throws FileNotFoundException {
    if (new File(command).getParent() != null) {
      return command;
    }
    for (String folder : variable("PATH").split(File.pathSeparator)) {
      File file = new File(folder, command);
      if (!folder.isEmpty() && file.isFile() && file.canExecute()) {
        return file.getPath();
      }
    }
    throw new FileNotFoundException("not found on PATH");
  }

  private String variable(String name) {
    return environment.getOrDefault(name, System.getenv().getOrDefault(name, ""));
  }
}
