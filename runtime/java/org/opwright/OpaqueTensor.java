package org.opwright;

import java.nio.ByteBuffer;
import org.opwright.ndarray.Shape;
import org.opwright.proto.DataType;
import org.opwright.types.family.TType;

/** Stands for an opaque value in the worker. It can be fed, or made a constant, but not read. */
final class OpaqueTensor implements TType {
  private final Shape shape;
  private final Runnable onClose;
  private volatile Value value;

  OpaqueTensor(Value value, Runnable onClose) {
    this.shape = value.shape;
    this.onClose = onClose;
    this.value = value;
  }

  Value value() {
    Value held = value;
    if (held == null) {
      throw new IllegalStateException("the tensor is closed");
    }
    return held;
  }

  @Override
  public Shape shape() {
    return shape;
  }

  @Override
  public DataType dataType() {
    return DataType.DT_VARIANT;
  }

  @Override
  public ByteBuffer rawData() {
    throw new IllegalStateException("an opaque value stays in the worker: convert it with an op");
  }

  @Override
  public long numBytes() {
    return 0;
  }

  @Override
  public void close() {
    value = null;
    onClose.run();
  }

  @Override
  public String toString() {
    return "<opaque value of shape " + shape + ">";
  }
}
