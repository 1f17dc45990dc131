import com.example.faulty.op.Ops;
import java.nio.file.Files;
import java.nio.file.Path;
import org.opwright.EagerSession;
import org.opwright.OpLibrary;
import org.opwright.Worker;
import org.opwright.WorkerException;

final class Starting {
  private static final String PYTHON = System.getenv("OPWRIGHT_PYTHON");

  /** Greets as a worker of a protocol, accepts the project, and then sends what it is given. */
  private static final String IMPOSTOR =
      """
      import struct, sys
      def send(header):
          sys.stdout.buffer.write(struct.pack("<QQ", len(header), 0) + header)
          sys.stdout.buffer.flush()
      def receive():
          sys.stdin.buffer.read(struct.unpack("<QQ", sys.stdin.buffer.read(16))[0])
      sys.stdout.buffer.write(b"\\0opwright\\0opwright-worker\\n")
      send(b'{"protocols": [%s], "revision": 1}')
      for request in ("configure", "load"):
          receive()
          send(b"{}")
      receive()
      %s
      """;

  /** Windows gets a batch file, so there the body is one command. */
  private static Path script(String name, String body) throws Exception {
    Path path = Checks.scratch.resolve(Checks.WINDOWS ? name + ".cmd" : name);
    Files.createDirectories(path.getParent());
    String text =
        Checks.WINDOWS
            ? "@" + body.replace("exec ", "").replace("\"$@\"", "%*").replace('\'', '"')
            : "#!/bin/sh\n" + body;
    Files.writeString(path, text + "\n").toFile().setExecutable(true);
    return path;
  }

  private static Worker.Builder impostor(int protocol, String ending) throws Exception {
    Path program = Checks.scratch.resolve("impostor.py");
    Files.writeString(program, IMPOSTOR.formatted(protocol, ending));
    return Worker.builder().python(script("python", "exec '" + PYTHON + "' -S '" + program + "'"));
  }

  private static Worker.Builder searching() {
    Worker.Builder builder = Worker.builder().environment("PATH", Checks.scratch + "/path");
    for (String name : new String[] {"OPWRIGHT_PYTHON", "VIRTUAL_ENV", "CONDA_PREFIX"}) {
      builder.environment(name, "");
    }
    return builder;
  }

  private static void refuses(Worker.Builder builder, String... words) {
    try (Worker worker = builder.build()) {
      Checks.fails(WorkerException.class, Ops.create(EagerSession.create(worker))::inspect, words);
      Checks.equal(0L, ProcessHandle.current().children().count());
    }
  }

  public static void noPython() {
    refuses(Worker.builder().python("/no/such/python"), "/no/such/python", "OPWRIGHT_PYTHON");
    refuses(
        searching().environment("VIRTUAL_ENV", "/no/venv"),
        Path.of("/no/venv", Checks.WINDOWS ? "Scripts/python.exe" : "bin/python")
            + " (VIRTUAL_ENV)",
        "python3 (PATH): not found");
  }

  public static void aPythonWithoutThePackage() throws Exception {
    Path bare = script("python", "exec '" + PYTHON + "' -S -I \"$@\"");
    refuses(Worker.builder().python(bare), "No module named", "status 1");
  }

  public static void aPythonWithoutTheProject() {
    try (Worker worker = Worker.builder().environment("PYTHONPATH", "").build()) {
      Checks.fails(
          WorkerException.class, Ops.create(EagerSession.create(worker))::inspect, "faulty");
    }
  }

  public static void theSearchPassesOverABrokenPythonAndItsNoise() throws Exception {
    Worker.Builder builder = searching().environment("VIRTUAL_ENV", Checks.scratch + "/venv");
    if (Checks.WINDOWS) { // The search takes only programs, so a script cannot stand in.
      Path scripts = Files.createDirectories(Checks.scratch.resolve("venv/Scripts"));
      Files.writeString(scripts.resolve("python.exe"), "broken");
      builder.environment("PATH", Path.of(PYTHON).getParent() + ";" + System.getenv("PATH"));
    } else {
      script("venv/bin/python", "exit 1");
      script("path/python", "echo from sitecustomize; exec '" + PYTHON + "' \"$@\"");
    }
    try (Worker worker = builder.build()) {
      long pid = Ops.create(EagerSession.create(worker)).inspect().pid().asTensor().getLong();
      Checks.equal(pid, worker.pid().orElseThrow());
    }
  }

  public static void bindingsNewerThanTheOps() {
    try (Worker worker = Worker.builder().build()) {
      EagerSession session = EagerSession.create(worker);
      Ops tf = Ops.create(session);
      var newer = new OpLibrary("faulty", "Unwritten(;) -> y\n", "Future(x;) -> y\n");
      var builder = tf.scope().opBuilder(newer.define("Unwritten").build(), "Unwritten");
      Checks.fails(WorkerException.class, builder::build, "Future");

      // What the refused request would have stored is stored by the next one.
      var x = tf.constant(1);
      var future = tf.scope().opBuilder(newer.define("Future").input("x", "int32").build(), "F");
      Checks.fails(WorkerException.class, future.addInput("x", x)::build, "Future");
      Checks.shows("2", tf.increment(x).asTensor());
    }
  }

  public static void aCallSendsTheDefaultsOfItsOwnClasses() {
    var older = new OpLibrary("faulty").define("Misbehave").input("x", "int32");
    var definition = older.attr("how", "refuse").output("y", "int32").build();
    try (Worker worker = Worker.builder().build()) {
      Ops tf = Ops.create(EagerSession.create(worker));
      var builder = tf.scope().opBuilder(definition, "Older").addInput("x", tf.constant(1));
      Checks.fails(IllegalArgumentException.class, builder::build, "x will not do");
    }
  }

  public static void bindingsOfAnotherMajorVersion() {
    var definition = new OpLibrary("faulty").withVersion("7.1").define("Unwritten").build();
    try (Worker worker = Worker.builder().build()) {
      var builder = EagerSession.create(worker).baseScope().opBuilder(definition, "Unwritten");
      Checks.fails(WorkerException.class, builder::build, "version 7.1", "version 0.1.0");
    }
  }

  public static void anotherProtocol() throws Exception {
    refuses(impostor(2, ""), "protocols [2]");
  }

  public static void aTruncatedFrame() throws Exception {
    refuses(impostor(1, "sys.stdout.buffer.write(struct.pack('<QQ', 99, 0) + b'{')"), "Inspect");
    String blob = "struct.pack('<QQ', 2, 1) + b'{}' + struct.pack('<Q', 2**62)";
    refuses(impostor(1, "sys.stdout.buffer.write(" + blob + ")"), "status 0");
  }

  public static void aMalformedReply() throws Exception {
    String[] headers = {"b'{\"a\": }'", "b'[' * 9999", "b'{\"outputs\": 3}'", "b''"};
    for (String header : headers) {
      refuses(impostor(1, "send(" + header + "); receive()"), "malformed");
    }
  }
}
