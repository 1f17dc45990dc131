package org.opwright;

import java.nio.ByteBuffer;
import org.opwright.internal.BufferValues;
import org.opwright.ndarray.buffer.ByteDataBuffer;
import org.opwright.ndarray.buffer.DataBuffers;
import org.opwright.ndarray.buffer.DoubleDataBuffer;
import org.opwright.ndarray.buffer.FloatDataBuffer;
import org.opwright.ndarray.buffer.IntDataBuffer;
import org.opwright.ndarray.buffer.LongDataBuffer;

/** A tensor's {@linkplain Tensor#rawData bytes}, as tensorflow/java reaches them. */
public final class RawTensor {
  private final Tensor tensor;

  RawTensor(Tensor tensor) {
    this.tensor = tensor;
  }

  /** Returns the bytes, which cannot be written to. */
  public Data data() {
    return new Data(tensor.rawData());
  }

  /** Little-endian bytes, which can also be read as wider numbers. */
  public static final class Data extends ByteDataBuffer {
    private final ByteBuffer bytes;

    private Data(ByteBuffer bytes) {
      super(new BufferValues(bytes));
      this.bytes = bytes;
    }

    /** Returns a view of them as {@code int}. */
    public IntDataBuffer asInts() {
      return DataBuffers.of(bytes.asIntBuffer());
    }

    /** Returns a view of them as {@code long}. */
    public LongDataBuffer asLongs() {
      return DataBuffers.of(bytes.asLongBuffer());
    }

    /** Returns a view of them as {@code float}. */
    public FloatDataBuffer asFloats() {
      return DataBuffers.of(bytes.asFloatBuffer());
    }

    /** Returns a view of them as {@code double}. */
    public DoubleDataBuffer asDoubles() {
      return DataBuffers.of(bytes.asDoubleBuffer());
    }
  }
}
