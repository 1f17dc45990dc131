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
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Function;

/** One worker process. One thread at a time talks to it, but any thread may stop it. */
final class Connection {
  private static final long PROTOCOL = 1;
  private static final byte[] MARKER = "\0opwright-worker\n".getBytes(US_ASCII);

  /** How long a process that should be ending gets before it is killed. */
  private static final Duration GRACE = Duration.ofSeconds(2);

  final HandleLedger handles;
  private final Process process;
  private final ErrorStream errors;
  private final WorkerSettings settings;
  private final Set<OpLibrary> loaded = new HashSet<>();

  /** Why this side ended the process, if it has. */
  private volatile String stopped;

  private volatile boolean busy = true;

  /** The id in the last progress frame of this request. */
  private Object running;

  Connection(Process process, WorkerSettings settings, Runnable flush) {
    this.process = process;
    this.settings = settings;
    this.errors = new ErrorStream(process.getErrorStream());
    this.handles = new HandleLedger(flush);
  }

  boolean isAlive() {
    return stopped == null && process.isAlive();
  }

  long pid() {
    return process.pid();
  }

  /** Waits for the process to show that it is a worker. */
  void greet() {
    Frame greeting = talk(null, settings.startTimeout(), null);
    Object protocols = greeting.header().get("protocols");
    if (!(protocols instanceof List<?> known && known.contains(PROTOCOL))) {
      throw lost(
          "speaks protocols " + protocols + ", not " + PROTOCOL + ": match its opwright's version",
          null);
    }
    errors.startEchoing();
  }

  <R> R exchange(Consumer<Request> ask, Function<Reply, R> interpret) {
    Request request = new Request(this);
    try {
      ask.accept(request);
      request.libraries.forEach(this::load);
    } catch (RuntimeException | Error failure) {
      request.undo();
      throw failure;
    }
    Reply reply = new Reply(this, talk(request.frame(), settings.timeout(), request));
    try {
      if (reply.error() != null && Boolean.FALSE.equals(reply.error().get("stored"))) {
        request.undo();
      }
      return interpret.apply(reply.orThrow());
    } catch (ClassCastException | NullPointerException | IndexOutOfBoundsException malformed) {
      throw lost("sent a malformed reply (" + malformed + ")", request);
    }
  }

  private void load(OpLibrary library) {
    if (!loaded.contains(library)) {
      Map<String, String> header =
          Map.of("do", "load", "package", library.pythonPackage, "ops", library.interfaces);
      new Reply(this, talk(new Frame(header, List.of()), settings.startTimeout(), null)).orThrow();
      loaded.add(library);
    }
  }

  /** Sends a frame and returns the reply, or for null returns the greeting. */
  private Frame talk(Frame frame, Duration timeout, Request request) {
    busy = true;
    running = null;
    Runnable expire = () -> kill("timed out after " + timeout.toMillis() + " ms");
    Future<?> alarm = timeout == null ? null : Background.after(timeout, expire);
    try {
      if (frame == null) {
        skipToMarker(process.getInputStream());
      } else {
        frame.write(process.getOutputStream());
      }
      Frame reply = Frame.read(process.getInputStream());
      while (reply.header().containsKey("running")) {
        running = reply.header().get("running");
        reply = Frame.read(process.getInputStream());
      }
      return reply;
    } catch (ProtocolException malformed) {
      throw lost("sent a malformed reply (" + malformed.getMessage() + ")", request);
    } catch (IOException ended) {
      throw lost(awaitExit() ? null : "closed its stream", request);
    } catch (Error outOfStep) {
      kill("was stopped after " + outOfStep);
      throw outOfStep;
    } finally {
      busy = false;
      if (alarm != null) {
        alarm.cancel(false);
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

  /** Ends the process, and says what became of it. A null reason means that it exited. */
  private WorkerException lost(String reason, Request request) {
    kill(reason == null ? "exited with " + describeStatus(process.exitValue()) : reason);
    awaitExit();
    String op = request == null ? null : request.opName(running);
    String tail = errors.tail();
    process.destroy(); // Closes the streams.
    return new WorkerException(
        "the worker "
            + stopped
            + (op == null ? "" : " while running " + op)
            + (tail.isEmpty() ? "" : "; its standard error ends:\n" + tail));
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
  }

  private synchronized void setStopped(String reason) {
    if (stopped == null) {
      stopped = reason;
    }
  }

  private void kill(String reason) {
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
