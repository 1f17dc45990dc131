package org.opwright;

import java.lang.ref.WeakReference;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.opwright.internal.Background;

/**
 * A {@link Worker}'s queue, and the slots that serve it, each with one process at a time. Its
 * monitor guards the queue and the state of every slot.
 *
 * <p>Each slot has a thread that sends requests and reads replies. A caller can therefore leave at
 * any time, and the reply is still read. Waking that thread costs about as much as a small call, so
 * a caller with no deadline talks to the process itself if the latest requests were all short.
 */
final class Pool {
  final WorkerSettings settings;
  final Events events = new Events();

  /** Of the ops that have been used. Any of them may bring the worker's own code. */
  final Set<String> packages = new ConcurrentSkipListSet<>();

  private final List<Slot> slots = new ArrayList<>();
  private final Deque<Job<?>> waiting = new ArrayDeque<>();

  /** Weak, since a call refers to its graph, and so would keep a forgotten worker alive. */
  private final List<WeakReference<Call<?>>> warmUps = new ArrayList<>();

  private boolean closed;

  Pool(WorkerSettings settings) {
    this.settings = settings;
    for (int index = 0; index < settings.processes(); index++) {
      slots.add(new Slot(this, index));
    }
  }

  // What callers use.

  /** The deadline may be null. */
  <R> R run(Call<R> call, Duration deadline) {
    boolean failed = true;
    try {
      R result = runUncounted(call, deadline);
      failed = false;
      return result;
    } finally {
      events.ran(failed);
    }
  }

  private <R> R runUncounted(Call<R> call, Duration deadline) {
    long start = System.nanoTime();
    Job<R> job = Job.of(call, settings);
    Slot borrowed = deadline == null ? borrow(job) : null;
    if (borrowed == null) {
      submit(job, deadline);
    } else {
      try {
        borrowed.serve(job);
      } finally {
        release(borrowed);
      }
    }
    return await(job, start, deadline);
  }

  /** {@code cleanUp} runs once the call is needed no more, before the future completes. */
  <R> CompletableFuture<R> runAsync(Call<R> call, Duration deadline, Runnable cleanUp) {
    Job<R> job = Job.of(call, settings);
    try {
      submit(job, deadline);
    } catch (RuntimeException refused) {
      events.ran(true);
      cleanUp.run();
      throw refused;
    }
    Future<?> alarm =
        deadline == null
            ? null
            : Background.after(nanos(deadline), () -> abandon(job, () -> missed(job, deadline)));
    CompletableFuture<R> future = new CompletableFuture<>();
    job.outcome.whenCompleteAsync(
        (result, failure) -> {
          events.ran(failure != null);
          cleanUp.run();
          if (alarm != null) {
            alarm.cancel(false);
          }
          if (failure == null) {
            future.complete(result);
          } else {
            future.completeExceptionally(failure);
          }
        },
        Background.CALLBACKS);
    future.whenComplete((result, failure) -> abandon(job, () -> new WorkerException("cancelled")));
    return future;
  }

  /** Runs the call on each process in turn, so that the others go on serving, and remembers it. */
  void warmUp(Call<?> call) {
    for (Slot slot : slots) {
      if (call.suits(slot.index)) {
        Job<?> job = Job.warmUp(call, slot.index, settings);
        submit(job, null);
        await(job, 0, null);
      }
    }
    synchronized (this) {
      warmUps.removeIf(reference -> reference.get() == null);
      warmUps.add(new WeakReference<>(call));
      wake();
    }
  }

  synchronized void forget(Call<?> warmUp) {
    warmUps.removeIf(reference -> reference.get() == warmUp);
  }

  synchronized WorkerStats stats() {
    int busy = (int) slots.stream().filter(slot -> slot.job != null).count();
    int ready = (int) slots.stream().filter(slot -> slot.job == null && slot.isReady()).count();
    return new WorkerStats(
        waiting.size(),
        busy,
        ready,
        events.runs.sum(),
        events.failures.sum(),
        events.restarts.sum(),
        events.copies.sum());
  }

  List<Slot> slots() {
    return slots;
  }

  void close() {
    synchronized (this) {
      closed = true;
      fail(job -> true, () -> new IllegalStateException("the worker is closed"));
      slots.forEach(Slot::signal);
    }
    slots.forEach(Slot::close);
  }

  private synchronized void submit(Job<?> job, Duration deadline) {
    checkOpen();
    if (deadline != null && nanos(deadline) <= 0) {
      throw missed(job, deadline);
    }
    int unfinished = waiting.size();
    for (Slot slot : slots) {
      unfinished += slot.job == null ? 0 : 1;
    }
    if (!job.isWarmUp() && unfinished - slots.size() >= settings.queueCapacity()) {
      throw new QueueFullException(
          "the worker's queue is full: it has %s processes, and room for %s more requests"
              .formatted(slots.size(), settings.queueCapacity()));
    }
    waiting.add(job);
    slots.forEach(Slot::open);
    wake();
  }

  /** Takes an idle slot for the calling thread, or returns null if the job must be queued. */
  private synchronized Slot borrow(Job<?> job) {
    if (closed || !waiting.isEmpty() || Thread.currentThread().isInterrupted()) {
      return null;
    }
    for (int index = slots.size() - 1; index >= 0; index--) {
      Slot slot = slots.get(index);
      if (job.suits(index) && !slot.busy && slot.isQuick() && dueWarmUp(slot) == null) {
        slot.busy = true;
        slot.job = job;
        return slot;
      }
    }
    return null;
  }

  private synchronized void release(Slot slot) {
    slot.busy = false;
    wake();
  }

  private <R> R await(Job<R> job, long start, Duration deadline) {
    try {
      if (deadline != null) {
        try {
          job.outcome.get(nanos(deadline) - (System.nanoTime() - start), TimeUnit.NANOSECONDS);
        } catch (TimeoutException late) {
          abandon(job, () -> missed(job, deadline));
        }
      }
      return job.outcome.get();
    } catch (InterruptedException interrupted) {
      job.outcome.cancel(false);
      withdraw(job);
      Thread.currentThread().interrupt();
      throw new WorkerException("interrupted while waiting for the worker", interrupted);
    } catch (ExecutionException failure) {
      if (failure.getCause() instanceof Error error) {
        throw error;
      }
      // The caller's stack says where the call came from, and the other thread's does not.
      throw (RuntimeException) failure.getCause().fillInStackTrace();
    }
  }

  private void abandon(Job<?> job, Supplier<RuntimeException> reason) {
    if (job.outcome.isDone()) {
      return;
    }
    RuntimeException failure = reason.get();
    // Its place in the queue is free before its caller learns of the failure.
    boolean hasStarted = !withdraw(job);
    if (job.outcome.completeExceptionally(failure) && hasStarted) {
      job.budget.abandon(() -> isRunning(job));
    }
  }

  private synchronized boolean withdraw(Job<?> job) {
    return waiting.remove(job);
  }

  private boolean isRunning(Job<?> job) {
    return slots.stream().anyMatch(slot -> slot.job == job);
  }

  private RuntimeException missed(Job<?> job, Duration deadline) {
    return new DeadlineExceededException(
        "the deadline of %s ms passed while the run was %s"
            .formatted(
                TimeUnit.MILLISECONDS.convert(deadline),
                isRunning(job) ? "in progress" : "waiting for a process"));
  }

  private static long nanos(Duration duration) {
    return TimeUnit.NANOSECONDS.convert(duration);
  }

  // What slots use.

  /** Gives a slot's thread its next task, or null if there is none now. */
  synchronized Runnable next(Slot slot, boolean hasFinished) {
    slot.signalled = false;
    slot.busy &= !hasFinished;
    if (closed || slot.busy) {
      return null;
    }
    Runnable task = upkeep(slot);
    Job<?> job = task == null && slot.isReady() ? firstFor(slot) : null;
    if (job != null) {
      waiting.remove(job);
      slot.job = job;
      task = () -> slot.serve(job);
    } else if (task == null && slot.hasMemoryToFree()) {
      task = slot::freeMemory;
    }
    slot.busy = task != null;
    slot.starting = slot.busy && !slot.isReady();
    if (slot.busy && !waiting.isEmpty()) {
      wake();
    }
    return task;
  }

  /** Returns what a slot must do before it takes a job, or null. */
  private Runnable upkeep(Slot slot) {
    if (slot.isReady()) {
      Call<?> warmUp = dueWarmUp(slot);
      return warmUp == null ? null : () -> slot.repeat(warmUp);
    }
    boolean isNeeded = waiting.stream().anyMatch(job -> dependsOn(slot, job));
    // With several processes or with warm-ups, a lost one is replaced before a request needs it.
    boolean replacesAtOnce = slots.size() > 1 || warmUps.stream().anyMatch(x -> x.get() != null);
    return isNeeded || (replacesAtOnce && slot.mayStartAgain()) ? slot::start : null;
  }

  /** Tells whether no other slot can serve the job, now or soon. */
  private boolean dependsOn(Slot slot, Job<?> job) {
    return job.slot == Call.ANY
        ? slots.stream().noneMatch(other -> other != slot && other.isReadyOrStarting())
        : job.slot == slot.index;
  }

  private Call<?> dueWarmUp(Slot slot) {
    for (WeakReference<Call<?>> reference : warmUps) {
      Call<?> call = reference.get();
      if (call != null && call.suits(slot.index) && !slot.isWarmFor(call)) {
        return call;
      }
    }
    return null;
  }

  private Job<?> firstFor(Slot slot) {
    for (Job<?> job : waiting) {
      if (job.suits(slot.index)) {
        return job;
      }
    }
    return null;
  }

  /**
   * Wakes each slot that has upkeep to do, and one more for the next request. The first slot is
   * picked last, because eager calls can use no other.
   */
  synchronized void wake() {
    boolean found = false;
    for (int index = slots.size() - 1; index >= 0; index--) {
      Slot slot = slots.get(index);
      if (slot.busy || slot.signalled) {
        continue;
      }
      if (upkeep(slot) != null || slot.hasMemoryToFree()) {
        slot.signal();
      } else if (!found && slot.isReady() && firstFor(slot) != null) {
        slot.signal();
        found = true;
      }
    }
  }

  /** Fails the jobs that no other slot will serve, and tells whether there were any. */
  synchronized boolean failedToStart(Slot slot, String message) {
    slot.starting = false;
    return fail(job -> dependsOn(slot, job), () -> new WorkerException(message));
  }

  private boolean fail(Predicate<Job<?>> which, Supplier<RuntimeException> reason) {
    List<Job<?>> failed = waiting.stream().filter(which).toList();
    waiting.removeAll(Set.copyOf(failed));
    failed.forEach(job -> job.outcome.completeExceptionally(reason.get()));
    return !failed.isEmpty();
  }

  synchronized boolean isClosed() {
    return closed;
  }

  synchronized void checkOpen() {
    if (closed) {
      throw new IllegalStateException("the worker is closed");
    }
  }
}
