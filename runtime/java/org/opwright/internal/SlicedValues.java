package org.opwright.internal;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.index.Index;
import org.opwright.ndarray.index.Indices;

/** A view of the values that an index for each dimension selects, in row-major order. */
public final class SlicedValues implements Values {
  /** A dimension of the base, of whose {@code size} coordinates the index selects {@code count}. */
  private record Axis(Index index, long size, long count) {}

  private final Values base;
  private final List<Axis> axes = new ArrayList<>();
  private final Shape shape;

  /** How many values at a time are consecutive in the base too. */
  private final long run;

  public SlicedValues(Values base, Shape baseShape, Index[] indices) {
    this.base = base;
    Shape result = Shape.scalar();
    for (Index index : spelledOut(indices, baseShape)) {
      if (index == Indices.newAxis()) {
        result = result.append(1);
      } else {
        long size = baseShape.get(axes.size());
        Axis axis = new Axis(index, size, index.numElements(size));
        axes.add(axis);
        result = index.isPoint() ? result : result.append(axis.count);
      }
    }
    this.shape = result;
    this.run = runLength();
  }

  /** Puts {@code all()} in the place of the ellipsis, or else at the end, for each other axis. */
  private static List<Index> spelledOut(Index[] indices, Shape shape) {
    List<Index> result = new ArrayList<>(Arrays.asList(indices));
    if (!result.contains(Indices.ellipsis())) {
      result.add(Indices.ellipsis());
    }
    int place = result.indexOf(Indices.ellipsis());
    result.remove(place);
    long given = result.stream().filter(index -> index != Indices.newAxis()).count();
    if (given > shape.numDimensions() || result.contains(Indices.ellipsis())) {
      throw new IndexOutOfBoundsException(
          "too many indices or ellipses for an array of shape " + shape);
    }
    for (long missing = shape.numDimensions() - given; missing > 0; missing--) {
      result.add(place, Indices.all());
    }
    return result;
  }

  private long runLength() {
    long length = 1;
    for (int i = axes.size() - 1; i >= 0 && axes.get(i).index.isConsecutive(); i--) {
      length *= axes.get(i).count;
      if (axes.get(i).count < axes.get(i).size) {
        break;
      }
    }
    return length;
  }

  public Shape shape() {
    return shape;
  }

  @Override
  public long size() {
    return shape.size();
  }

  @Override
  public Class<?> type() {
    return base.type();
  }

  @Override
  public Object owner() {
    return base.owner();
  }

  @Override
  public Object get(long position) {
    return base.get(inBase(position));
  }

  @Override
  public void set(long position, Object value) {
    base.set(inBase(position), value);
  }

  @Override
  public void read(long position, Object array, int offset, int count) {
    for (int done = 0, length; done < count; done += length) {
      length = (int) Math.min(count - done, run - (position + done) % run);
      base.read(inBase(position + done), array, offset + done, length);
    }
  }

  @Override
  public void write(long position, Object array, int offset, int count) {
    for (int done = 0, length; done < count; done += length) {
      length = (int) Math.min(count - done, run - (position + done) % run);
      base.write(inBase(position + done), array, offset + done, length);
    }
  }

  private long inBase(long position) {
    long result = 0;
    long stride = 1;
    for (int i = axes.size() - 1; i >= 0; i--) {
      Axis axis = axes.get(i);
      result += stride * axis.index.mapCoordinate(position % axis.count, axis.size);
      position /= axis.count;
      stride *= axis.size;
    }
    return result;
  }
}
