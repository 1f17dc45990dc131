package org.opwright.internal;

import java.util.StringJoiner;
import org.opwright.ndarray.Shape;

/** Writes an array as nested lists. */
final class ArrayText {
  private static final int MAX_SHOWN = 1000;

  /** How many items a large array shows at each end of a dimension. */
  private static final int EDGE = 3;

  private final Values values;
  private final Shape shape;
  private final boolean isLarge;

  /** That of the tensor that has the values, or else unknown. */
  private final Dtype dtype;

  private int shown;

  private ArrayText(ArrayBase array) {
    values = array.values;
    shape = array.shape();
    isLarge = shape.size() > MAX_SHOWN;
    dtype = values.owner() instanceof TensorValues tensor ? tensor.dtype : Dtype.UNKNOWN;
  }

  static String of(ArrayBase array) {
    if (array.isClosed() || array.shape().size() == 0) {
      return (array.isClosed() ? "<closed " : "<") + array.describe() + ">";
    }
    ArrayText text = new ArrayText(array);
    return text.list(0, 0) + (text.isLarge ? " (" + array.describe() + ")" : "");
  }

  private String list(int dimension, long position) {
    if (dimension == shape.numDimensions()) {
      shown++;
      return element(position);
    }
    long size = shape.get(dimension);
    StringJoiner items = new StringJoiner(", ", "[", "]");
    for (long i = 0; i < size; i++) {
      if (shown == MAX_SHOWN) { // An array of high rank has too many corners.
        items.add("...");
        break;
      }
      if (isLarge && i == EDGE && size > 2 * EDGE) {
        items.add("...");
        i = size - EDGE;
      }
      items.add(list(dimension + 1, position * size + i));
    }
    return items.toString();
  }

  private String element(long position) {
    if (dtype.isComplex() && values instanceof TensorValues) {
      String imaginary = values.get(2 * position + 1) + "j";
      return values.get(2 * position) + (imaginary.startsWith("-") ? "" : "+") + imaginary;
    }
    Object value = values.get(position);
    if (dtype.isUnsigned()) {
      long mask = -1L >>> (Long.SIZE - Byte.SIZE * dtype.width());
      return Long.toUnsignedString(((Number) value).longValue() & mask);
    }
    return value instanceof String ? "\"" + value + "\"" : String.valueOf(value);
  }
}
