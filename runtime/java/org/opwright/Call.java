package org.opwright;

import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A request, and what to make of its reply. Both functions may run on another thread, and more
 * than once. The process gets no other request between the two.
 *
 * @param slot which of the worker's processes must serve it, or {@link #ANY}
 */
record Call<R>(int slot, Consumer<Request> ask, Function<Reply, R> interpret) {
  static final int ANY = -1;

  /** The process that holds every eager result and opaque value, so that any two can meet. */
  static final int FIRST = 0;

  boolean suits(int index) {
    return slot == ANY || slot == index;
  }
}
