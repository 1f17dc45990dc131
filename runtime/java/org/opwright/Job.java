package org.opwright;

import java.util.concurrent.CompletableFuture;

/** A call that has been submitted: it waits in the queue, runs, and has an outcome. */
final class Job<R> {
  final Call<R> call;

  /** The process that must serve it, or {@link Call#ANY}. */
  final int slot;

  final TimeBudget budget;

  /** It is complete early if the caller has left. */
  final CompletableFuture<R> outcome = new CompletableFuture<>();

  private final boolean isWarmUp;

  private Job(Call<R> call, int slot, boolean isWarmUp, WorkerSettings settings) {
    this.call = call;
    this.slot = slot;
    this.isWarmUp = isWarmUp;
    this.budget = new TimeBudget(settings);
  }

  static <R> Job<R> of(Call<R> call, WorkerSettings settings) {
    return new Job<>(call, call.slot(), false, settings);
  }

  static <R> Job<R> warmUp(Call<R> call, int slot, WorkerSettings settings) {
    return new Job<>(call, slot, true, settings);
  }

  boolean isWarmUp() {
    return isWarmUp;
  }

  boolean suits(int index) {
    return slot == Call.ANY || slot == index;
  }
}
