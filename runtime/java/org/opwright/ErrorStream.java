package org.opwright;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import org.opwright.internal.Background;

/** Drains a process's standard error into ours, and keeps the end of it for error messages. */
final class ErrorStream {
  private static final int TAIL_CHARS = 4000;
  private static final int DRAIN_MILLIS = 1000;

  private final StringBuilder tail = new StringBuilder();
  private final Thread thread;
  private boolean echoing;

  ErrorStream(InputStream stream) {
    thread = Background.threads("stderr").newThread(() -> drain(stream));
    thread.start();
  }

  /** Until this is called nothing is copied, because a Python that is passed over is no news. */
  synchronized void startEchoing() {
    System.err.print(tail);
    echoing = true;
  }

  /** Returns the last words of a process that has ended. */
  String tail() {
    try {
      thread.join(DRAIN_MILLIS); // A child of the process may hold the stream open.
    } catch (InterruptedException interrupted) {
      Thread.currentThread().interrupt();
    }
    synchronized (this) {
      return tail.toString().strip();
    }
  }

  private void drain(InputStream stream) {
    try (Reader reader = new InputStreamReader(stream, UTF_8)) {
      char[] buffer = new char[8192];
      for (int count = reader.read(buffer); count >= 0; count = reader.read(buffer)) {
        append(new String(buffer, 0, count));
      }
    } catch (IOException closed) {
      // The process is gone, and the tail is as long as it will get.
    }
  }

  private synchronized void append(String text) {
    if (echoing) {
      System.err.print(text);
    }
    tail.append(text).delete(0, Math.max(0, tail.length() - TAIL_CHARS));
  }
}
