package org.opwright.ndarray;

import java.nio.BufferUnderflowException;
import java.util.Objects;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.opwright.internal.ArrayBase;
import org.opwright.internal.SlicedValues;
import org.opwright.internal.Values;
import org.opwright.ndarray.buffer.DataBuffer;
import org.opwright.ndarray.index.Index;

/**
 * An array of any rank: a tensor, a view of one, or one that {@link NdArrays} made. A view shares
 * its values with the array that it came from, and is closed with its tensor. Bulk copies are
 * row-major.
 *
 * @param <T> the type of a value, boxed
 */
public class NdArray<T> extends ArrayBase implements Shaped {
  /**
   * For the runtime's own classes.
   *
   * @hidden
   */
  protected NdArray(Values values, Shape shape) {
    super(values, shape);
  }

  /** Returns an array of this one's kind. */
  NdArray<T> view(Values shared, Shape shape) {
    return new NdArray<>(shared, shape);
  }

  /** Returns one value. */
  @SuppressWarnings("unchecked")
  public final T getObject(long... coordinates) {
    return (T) values.get(position(coordinates));
  }

  /** Sets one value, and returns this array. */
  public NdArray<T> setObject(T value, long... coordinates) {
    values.set(position(coordinates), value);
    return this;
  }

  /** Returns a view at these coordinates of the first dimensions, such as a row of a matrix. */
  public NdArray<T> get(long... coordinates) {
    long position = leadingPosition(coordinates);
    Shape rest = valueShape.takeLast(valueShape.numDimensions() - coordinates.length);
    return view(values.range(position * rest.size(), rest.size()), rest);
  }

  /** Copies an array to what {@link #get} gives for these coordinates, and returns this array. */
  public NdArray<T> set(NdArray<T> source, long... coordinates) {
    source.copyTo(get(coordinates));
    return this;
  }

  /** Returns a view of what the indices select, each in one dimension from the first on. */
  public NdArray<T> slice(Index... indices) {
    SlicedValues sliced = new SlicedValues(values, valueShape, indices);
    return view(sliced, sliced.shape());
  }

  /** Returns a view of the same values under another shape of the same size. */
  public NdArray<T> withShape(Shape shape) {
    if (shape.hasUnknownDimension() || shape.size() != values.size()) {
      throw new IllegalArgumentException(
          "an array of shape " + valueShape + " cannot have the shape " + shape);
    }
    return view(values.range(0, values.size()), shape);
  }

  /** Returns a view for each coordinate of the dimensions up to this one. For 0, those are rows. */
  public NdArraySequence<? extends NdArray<T>> elements(int dimension) {
    return new NdArraySequence<>(leadingShape(dimension), this::get);
  }

  /** Returns a view of rank 0 for each value. */
  public NdArraySequence<? extends NdArray<T>> scalars() {
    return new NdArraySequence<>(valueShape, this::get);
  }

  /** Returns every value. */
  @SuppressWarnings("unchecked")
  public final Stream<T> streamOfObjects() {
    return LongStream.range(0, values.size()).mapToObj(position -> (T) values.get(position));
  }

  /** Copies every value to an array of the same shape, and returns this one. */
  public NdArray<T> copyTo(NdArray<T> target) {
    if (!valueShape.equals(target.valueShape)) {
      throw new IllegalArgumentException(
          "cannot copy an array of shape " + valueShape + " to one of " + target.valueShape);
    }
    values.copyTo(target.values);
    return this;
  }

  /** Copies every value to the start of a buffer, and returns this array. */
  public NdArray<T> copyTo(DataBuffer<T> target) {
    checkRoom(target.size());
    values.copyTo(target.values());
    return this;
  }

  /** Sets every value from the start of a buffer, and returns this array. */
  public NdArray<T> copyFrom(DataBuffer<T> source) {
    if (source.size() < values.size()) {
      throw new BufferUnderflowException();
    }
    source.values().range(0, values.size()).copyTo(values);
    return this;
  }

  /** Is {@link #copyTo(DataBuffer)}, by its name before tensorflow/java 1.0. */
  public final NdArray<T> read(DataBuffer<T> target) {
    return copyTo(target);
  }

  /** Is {@link #copyFrom(DataBuffer)}, by its name before tensorflow/java 1.0. */
  public final NdArray<T> write(DataBuffer<T> source) {
    return copyFrom(source);
  }

  final Shape leadingShape(int dimension) {
    return valueShape.take(Objects.checkIndex(dimension, valueShape.numDimensions()) + 1);
  }
}
