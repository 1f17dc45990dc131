package org.opwright.internal;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.opwright.Tensor;
import org.opwright.proto.DataType;

/** What every tensor class has besides being an array. Its values are {@link TensorValues}. */
public interface DenseTensor extends Tensor {
  @Override
  default DataType dataType() {
    return TensorValues.of(this).dtype.dataType();
  }

  @Override
  default ByteBuffer rawData() {
    TensorData data = TensorData.of(this);
    try {
      if (data.numBytes() > Bytes.MAX_ARRAY) {
        throw TensorData.tooLarge(data.dtype(), shape(), "a buffer holds less than 2 GiB");
      }
      return data.encode().whole().asReadOnlyBuffer().order(ByteOrder.LITTLE_ENDIAN);
    } finally {
      data.release();
    }
  }

  @Override
  default long numBytes() {
    return TensorValues.of(this).forReading().numBytes();
  }

  @Override
  default void close() {
    TensorValues.of(this).close();
  }
}
