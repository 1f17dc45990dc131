package org.opwright;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.TimeUnit;
import org.opwright.TimeBudget.Phase;
import org.opwright.internal.SharedFile;

/** One worker process. One thread at a time talks to it, but any thread may stop it. */
final class Connection {
  private static final long PROTOCOL = 1;
  private static final byte[] MARKER = "\0opwright-worker\n".getBytes(US_ASCII);

  /** How long a process that should be ending gets before it is killed. */
  private static final Duration GRACE = Duration.ofSeconds(2);

  final Events events;
  final HandleLedger handles;
  final FeedBuffer feedBuffer = new FeedBuffer();
  private final Process process;
  private final ErrorStream errors;
  private final WorkerSettings settings;
  private final Set<OpLibrary> loaded = new HashSet<>();

  /** Why this side ended the process, if it has. */
  private volatile String stopped;

  private volatile String lostBecause;
  private volatile boolean timedOut;
  private volatile boolean busy = true;
  private volatile boolean greeted;
  private volatile boolean reclaimed;

  /** How many processes were stopped over an abandoned run, since one last finished a run. */
  private volatile int reclaimsInARow;

  /** The files that the process could not map, each with the reason. */
  private final Map<SharedFile, String> unreachable = new WeakHashMap<>();

  private long revision;

  /** The id in the last progress frame of this request. */
  private Object running;

  /** {@code onChange} is told when the process ends, or has much to free. */
  Connection(WorkerSettings settings, Events events, ProcessBuilder command, Runnable onChange)
      throws IOException {
    this.process = command.start();
    this.settings = settings;
    this.events = events;
    this.errors = new ErrorStream(process.getErrorStream());
    this.handles = new HandleLedger(onChange);
    process.onExit().thenRun(onChange);
  }

  boolean isAlive() {
    return stopped == null && process.isAlive();
  }

  boolean isReady() {
    return greeted && isAlive();
  }

  boolean hasMemoryToFree() {
    return handles.isDue() || feedBuffer.isStale();
  }

  /** Returns null unless the process has failed to map this file. */
  String whyUnreachable(SharedFile file) {
    return unreachable.get(file);
  }

  boolean takesShapeBlobs() {
    return revision >= 2;
  }

  /** An older worker would take a plain number for a tensor, and give another dtype. */
  void requireLiterals(String op) {
    if (revision < 2) {
      throw new WorkerException(
          op + ": the worker is that of opwright 0.2, and cannot promote a plain number:"
              + " generate every package with 0.3 or later");
    }
  }

  /** Says what became of a process that had started and is lost, or returns null. */
  String whyLost() {
    if (!greeted) {
      return null;
    }
    return lostBecause != null ? lostBecause : describeLoss(null, null);
  }

  long pid() {
    return process.pid();
  }

  /** Waits for the process to show that it is a worker. */
  void greet() {
    TimeBudget budget = new TimeBudget(settings);
    Map<?, ?> greeting = talk(null, null, budget, Phase.SETUP).frame().header();
    Object protocols = greeting.get("protocols");
    if (!(protocols instanceof List<?> known && known.contains(PROTOCOL))) {
      throw lost(
          "speaks protocols " + protocols + ", not " + PROTOCOL + ": match its opwright's version",
          null);
    }
    revision = greeting.get("revision") instanceof Long given ? given : 0;
    if (revision == 0) {
      throw lost("is that of opwright 0.1: generate its package with 0.2 or later", null);
    }
    long offerAbove = Math.min(ReplyMemory.WORTH_ASKING, settings.maxResultBytes());
    Map<?, ?> header = Map.of("do", "configure", "preparing", true, "offer_above", offerAbove);
    talk(new Frame(header), null, budget, Phase.SETUP);
    errors.startEchoing();
    greeted = true;
  }

  <R> R exchange(Job<R> job) {
    handles.collectIfGrown();
    Request request = new Request(this);
    Reply reply = send(job, request);
    while (reply != null && reply.isError("unreachable") && stopSharing(request, reply)) {
      request = new Request(this);
      reply = send(job, request);
    }
    if (reply != null && request.opName(null) != null) {
      reclaimsInARow = 0;
    }
    try {
      return reply == null ? null : job.call.interpret().apply(reply.orThrow());
    } catch (ClassCastException | NullPointerException | IndexOutOfBoundsException malformed) {
      throw lost("sent a malformed reply (" + malformed + ")", request);
    }
  }

  /** Notes the file that an error is about, so that its tensors are copied from now on. */
  private boolean stopSharing(Request request, Reply reply) {
    Map<?, ?> error = (Map<?, ?>) reply.frame().header().get("error");
    boolean isNews = false;
    for (SharedFile file : request.files) {
      if (!error.containsKey("path") || file.path().equals(error.get("path"))) {
        isNews |= unreachable.put(file, String.valueOf(error.get("message"))) == null;
      }
    }
    return isNews;
  }

  /** Returns null if the caller left while the process was getting ready. */
  private Reply send(Job<?> job, Request request) {
    feedBuffer.reuse();
    boolean isStored = false;
    try {
      job.call.ask().accept(request);
      request.libraries.forEach(library -> load(library, job.budget));
      Frame constants = request.largeConstants();
      Reply reply = constants == null ? null : talk(constants, null, job.budget, Phase.SETUP);
      if (reply != null && reply.hasError()) {
        return reply;
      }
      request.keepLargeConstants();
      if (job.outcome.isDone()) {
        return null;
      }
      Phase phase = job.isWarmUp() ? Phase.SETUP : Phase.RUN;
      reply = talk(request.frame(), request, job.budget, phase);
      isStored = reply.hasStored();
      return reply;
    } finally {
      if (!isStored) {
        request.undo();
      }
      request.release();
    }
  }

  private void load(OpLibrary library, TimeBudget budget) {
    if (!loaded.contains(library)) {
      Map<String, String> header =
          Map.of(
              "do", "load",
              "package", library.pythonPackage,
              "ops", library.interfaces,
              "version", library.version);
      talk(new Frame(header), null, budget, Phase.SETUP).orThrow();
      loaded.add(library);
    }
  }

  /** Sends a frame and returns the reply, or for null returns the greeting. */
  private Reply talk(Frame frame, Request request, TimeBudget budget, Phase phase) {
    busy = true;
    running = null;
    budget.enter(phase, this);
    try {
      if (frame == null) {
        skipToMarker(process.getInputStream());
      } else {
        frame.write(process.getOutputStream());
      }
      return listen(budget, phase);
    } catch (ProtocolException | ClassCastException malformed) {
      throw lost("sent a malformed reply (" + malformed.getMessage() + ")", request);
    } catch (IOException ended) {
      budget.enter(Phase.NONE, null);
      throw lost(awaitExit() ? null : "closed its stream", request);
    } catch (RuntimeException | Error outOfStep) {
      kill("was stopped after " + outOfStep);
      throw outOfStep;
    } finally {
      busy = false;
      budget.enter(Phase.NONE, null);
    }
  }

  private Reply listen(TimeBudget budget, Phase phase) throws IOException {
    ReplyMemory memory = new ReplyMemory(settings.maxResultBytes());
    while (true) {
      Frame frame = Frame.read(process.getInputStream(), memory);
      Map<?, ?> header = frame.header();
      if (header.containsKey("running")) {
        running = header.get("running");
      } else if (header.get("preparing") instanceof Boolean preparing) {
        budget.enter(preparing ? Phase.SETUP : phase, this);
      } else if (header.get("offer") instanceof List<?> sizes) {
        new Frame(Map.of("accept", memory.reserve(sizes))).write(process.getOutputStream());
      } else {
        if (header.containsKey("retained")) {
          feedBuffer.end();
        }
        return new Reply(this, frame, memory.refusal());
      }
    }
  }

  private static void skipToMarker(InputStream in) throws IOException {
    for (int matched = 0; matched < MARKER.length; ) {
      int next = in.read();
      if (next < 0) {
        throw new EOFException();
      }
      // The marker's first byte occurs in it only once.
      matched = next == MARKER[matched] ? matched + 1 : next == MARKER[0] ? 1 : 0;
    }
  }

  private WorkerException lost(String reason, Request request) {
    String message = "the worker " + describeLoss(reason, request);
    return timedOut ? new DeadlineExceededException(message) : new WorkerException(message);
  }

  /** Ends the process, and says what became of it. A null reason means that it ends by itself. */
  private String describeLoss(String reason, Request request) {
    boolean exited = reason == null && !process.isAlive();
    kill(exited ? "exited with " + describeStatus(process.exitValue()) : reason);
    awaitExit();
    String op = request == null ? null : request.opName(running);
    String tail = errors.tail();
    process.destroy(); // Closes the streams.
    feedBuffer.end();
    lostBecause =
        stopped
            + (op == null ? "" : " while running " + op)
            + (tail.isEmpty() ? "" : "; its standard error ends:\n" + tail);
    return lostBecause;
  }

  private static String describeStatus(int status) {
    // The JDK reports a fatal signal as a shell does.
    boolean signalled = status > 128 && status <= 128 + 64;
    return "status " + status + (signalled ? " (signal " + (status - 128) + ")" : "");
  }

  /** Lets an idle process end by itself, kills a busy one, and waits for it. */
  void close() {
    if (!busy && process.isAlive()) {
      setStopped("was closed");
      try {
        process.getOutputStream().close();
        awaitExit();
      } catch (IOException alreadyGone) {
        // Killing it, below, is harmless.
      }
    }
    kill("was closed");
    awaitExit();
    feedBuffer.end();
  }

  private synchronized void setStopped(String reason) {
    if (stopped == null) {
      stopped = reason;
    }
  }

  /**
   * Returns how many times the usual wait an abandoned run gets. It doubles with each process that
   * is stopped, because a first run may be slow for a reason that every new process would meet.
   */
  long abandonedRunFactor() {
    return 1L << reclaimsInARow;
  }

  void reclaim() {
    reclaimed = true;
    kill("was stopped, since nobody waited for its run");
  }

  void replace(Connection last) {
    reclaimsInARow = last == null ? 0 : last.reclaimsInARow + (last.reclaimed ? 1 : 0);
  }

  void timeOut(String reason) {
    timedOut = stopped == null;
    kill(reason);
  }

  void kill(String reason) {
    setStopped(reason);
    if (process.isAlive()) {
      // The Python that was named may be a script that starts the real one.
      List<ProcessHandle> descendants = process.descendants().toList();
      process.toHandle().destroyForcibly();
      descendants.forEach(ProcessHandle::destroyForcibly);
    }
  }

  private boolean awaitExit() {
    try {
      return process.waitFor(GRACE.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
      return false;
    }
  }
}
