package org.opwright.ndarray;

import java.util.Iterator;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.LongStream;

/**
 * The views of an array at each coordinate of its first dimensions, in row-major order.
 *
 * @param <A> the class of a view
 */
public final class NdArraySequence<A> implements Iterable<A> {
  private final Shape shape;
  private final Function<long[], A> viewAt;

  NdArraySequence(Shape shape, Function<long[], A> viewAt) {
    this.shape = shape;
    this.viewAt = viewAt;
  }

  @Override
  public Iterator<A> iterator() {
    return LongStream.range(0, shape.size()).mapToObj(this::coordinates).map(viewAt).iterator();
  }

  /** Passes the coordinates of each view, and the view. */
  public void forEachIndexed(BiConsumer<long[], A> action) {
    for (long position = 0; position < shape.size(); position++) {
      long[] coordinates = coordinates(position);
      action.accept(coordinates, viewAt.apply(coordinates));
    }
  }

  /** Returns this sequence, since each of its views may be kept already. */
  public NdArraySequence<A> asSlices() {
    return this;
  }

  private long[] coordinates(long position) {
    long[] coordinates = new long[shape.numDimensions()];
    for (int i = coordinates.length - 1; i >= 0; i--) {
      coordinates[i] = position % shape.get(i);
      position /= shape.get(i);
    }
    return coordinates;
  }
}
