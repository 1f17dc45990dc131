import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.reflect.InvocationTargetException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import org.opwright.InvalidArgumentException;
import org.opwright.Tensor;
import org.opwright.internal.Dtype;
import org.opwright.ndarray.DoubleNdArray;
import org.opwright.ndarray.FloatNdArray;

/** Runs the numbered examples, and prints the lines that harness.py reads. */
final class OpwrightExamples {
  public static void main(String[] args) throws ReflectiveOperationException {
    for (int number = 0; number < Integer.parseInt(args[0]); number++) {
      System.out.println("@example " + number);
      try {
        Object tensors =
            Class.forName("OpwrightExample" + number).getDeclaredMethod("run").invoke(null);
        for (Tensor tensor : (Tensor[]) tensors) {
          System.out.println(tensor == null ? "@absent" : describe(tensor));
        }
      } catch (InvocationTargetException failure) {
        Throwable cause = failure.getCause();
        String verdict = cause instanceof InvalidArgumentException ? "@refused " : "@error ";
        System.out.println(verdict + hex(cause.toString().getBytes(UTF_8)));
      }
    }
  }

  private static String describe(Tensor tensor) {
    String dtype = Dtype.of(tensor.dataType()).toString();
    StringBuilder line = new StringBuilder("@tensor " + dtype + " ");
    line.append(Arrays.toString(tensor.shape().asArray()).replace(" ", ""));
    String[] values = values(tensor, dtype);
    for (int i = 0; i < values.length; i++) {
      line.append(dtype.startsWith("complex") && i % 2 == 1 ? "," : " ").append(values[i]);
    }
    return line.toString();
  }

  private static String[] values(Tensor tensor, String dtype) {
    if (tensor instanceof DoubleNdArray doubles) {
      return Arrays.stream(doubles.toArray()).mapToObj(Double::toString).toArray(String[]::new);
    }
    if (tensor instanceof FloatNdArray floats) {
      float[] array = floats.toArray();
      String[] values = new String[array.length];
      Arrays.setAll(values, i -> Double.toString(array[i]));
      return values;
    }
    ByteBuffer raw = tensor.rawData();
    int width = Dtype.of(tensor.dataType()).width();
    long[] numbers = new long[(int) tensor.size()];
    Arrays.setAll(numbers, i -> integer(raw, width, dtype.contains("uint")));
    String[] values = new String[numbers.length];
    for (int i = 0; i < values.length; i++) {
      if (dtype.equals("string")) {
        byte[] bytes = new byte[(int) numbers[i]];
        raw.get(bytes);
        values[i] = "x" + hex(bytes);
      } else {
        values[i] = dtype.equals("uint64") ? Long.toUnsignedString(numbers[i]) : "" + numbers[i];
      }
    }
    return values;
  }

  private static long integer(ByteBuffer raw, int width, boolean unsigned) {
    long value =
        switch (width) {
          case 1 -> raw.get();
          case 2 -> raw.getShort();
          case 4 -> raw.getInt();
          default -> raw.getLong();
        };
    return unsigned ? value & (-1L >>> (Long.SIZE - Byte.SIZE * width)) : value;
  }

  private static String hex(byte[] bytes) {
    return HexFormat.of().formatHex(bytes);
  }
}
