import java.nio.BufferOverflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.LongBuffer;
import java.util.List;
import java.util.Set;
import org.opwright.Tensor;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.StdArrays;
import org.opwright.op.Ops;
import org.opwright.proto.DataType;
import org.opwright.types.TBool;
import org.opwright.types.TComplex128;
import org.opwright.types.TComplex64;
import org.opwright.types.TFloat16;
import org.opwright.types.TFloat32;
import org.opwright.types.TFloat64;
import org.opwright.types.TInt32;
import org.opwright.types.TInt64;
import org.opwright.types.TString;
import org.opwright.types.TUint64;
import org.opwright.types.TUint8;
import org.opwright.types.family.TType;

final class Tensors {
  public static void shapes() {
    Shape partial = Shape.of(Shape.UNKNOWN_SIZE, 3);
    Checks.equal(3L, partial.get(-1));
    Checks.equal(-1L, partial.size());
    Checks.equal(-1, Shape.unknown().numDimensions());
    Checks.equal(1L, Shape.scalar().size());
    Checks.equal(0L, Shape.of(Long.MAX_VALUE, 4, 0).size());
    Checks.equal(true, partial.isCompatibleWith(Shape.of(0, 3)));
    Checks.equal(false, partial.isCompatibleWith(Shape.of(2, 4)));
    Checks.equal(false, partial.isCompatibleWith(Shape.of(3)));
    Checks.fails(IllegalArgumentException.class, () -> Shape.of(-2));
    Checks.fails(IndexOutOfBoundsException.class, () -> partial.get(2));
  }

  public static void shapesAreCutAndJoined() {
    Shape shape = Shape.of(2, -1, 4);
    Checks.equal(4L, shape.size(2));
    Checks.shows("[[2], [-1, 4], [4]]", List.of(shape.head(), shape.tail(), shape.takeLast(1)));
    Checks.equal(Shape.of(1, 2, -1, 5), shape.take(2).prepend(1).append(5));
    Checks.equal(Shape.unknown(), shape.append(Shape.unknown()));
    Checks.fails(IndexOutOfBoundsException.class, () -> shape.take(4), "[2, -1, 4]");
    Checks.fails(IndexOutOfBoundsException.class, () -> Shape.unknown().takeLast(0));
  }

  public static void tensorsAreEqualByValue() {
    TInt32 filled = TInt32.tensorOf(Shape.of(2), data -> data.setInt(7, 1));
    Checks.equal(true, Set.of(TInt32.vectorOf(0, 7)).contains(filled));
    Checks.equal(TString.vectorOf("a"), StdArrays.ndCopyOf(new String[] {"a"}));
    Checks.equal(false, TString.vectorOf("a").equals(TString.vectorOf("b")));
    Checks.equal(false, TInt32.scalarOf(0).equals(TFloat32.scalarOf(0)));
    Checks.equal(false, TInt32.scalarOf(0).equals(TInt32.vectorOf(0)));
    filled.close();
    Checks.equal(false, TInt32.vectorOf(0, 7).equals(filled));
  }

  public static void nestedArraysGoBothWays() {
    float[][] rows = {{1, 2, 3}, {4, 5, 6}};
    TFloat16 halves = TFloat16.tensorOf(Shape.of(2, 3), data -> StdArrays.copyTo(rows, data));
    float[][] ragged = {{9, 9, 9}, {9}};
    Checks.fails(IllegalArgumentException.class, () -> StdArrays.copyTo(ragged, halves), "ragged");
    Checks.equal(rows, StdArrays.array2dCopyOf(halves));
    Checks.equal(new long[2][0], StdArrays.array2dCopyOf(TInt64.tensorOf(Shape.of(2, 0))));
    Checks.equal(new String[] {"a"}, StdArrays.array1dCopyOf(TString.vectorOf("a")));
    Checks.fails(IllegalArgumentException.class, () -> StdArrays.array1dCopyOf(halves), "[2, 3]");
  }

  public static void constantsTakeVarargsOrADtype() {
    Ops tf = Ops.create();
    Checks.equal(TInt32.vectorOf(1, 2), tf.array(1, 2).asTensor());
    Checks.equal(TInt64.vectorOf(1, 2), tf.array(1, 2L).asTensor());
    Checks.equal(TFloat32.vectorOf(1, 2), tf.array(1, 2f).asTensor());
    Checks.equal(TFloat64.scalarOf(2), tf.constantOfSameType(tf.array(.5), 2).asTensor());
    Checks.equal(TFloat16.scalarOf(.1f), tf.constant(TFloat16.class, .1).asTensor());
    Checks.shows("-2147483648", tf.constant(TInt32.class, -0x1p31).asTensor());
    Checks.shows("9223372036854775808", tf.constant(TUint64.class, 0x1p63).asTensor());
    for (Number bad : List.<Number>of(-1, 256, 0.5, Double.NaN)) {
      Checks.fails(IllegalArgumentException.class, () -> tf.constant(TUint8.class, bad), "uint8");
    }
  }

  public static void elementsAreRowMajor() {
    TInt32 tensor = TInt32.tensorOf(Shape.of(2, 3), new int[] {1, 2, 3, 4, 5, 6});
    tensor.setInt(9, 1, 0);
    Checks.equal(3, tensor.getInt(0, 2));
    Checks.shows("[[1, 2, 3], [9, 5, 6]]", tensor);
    Checks.fails(IndexOutOfBoundsException.class, () -> tensor.getInt(0, 3), "[2, 3]", "[0, 3]");
    Checks.fails(IndexOutOfBoundsException.class, () -> tensor.getInt(-1, 0));
    Checks.fails(IndexOutOfBoundsException.class, () -> tensor.getInt(1));
  }

  public static void bulkCopiesUseWhatRemainsInABuffer() {
    FloatBuffer direct = ByteBuffer.allocateDirect(16).asFloatBuffer();
    direct.put(new float[] {0, 1, 2, 3});
    TFloat32 floats = TFloat32.tensorOf(Shape.of(3), direct.position(1));
    Checks.equal(new float[] {1, 2, 3}, floats.toArray());
    Checks.equal(0, direct.remaining());

    LongBuffer target = LongBuffer.allocate(3).put(7);
    TInt64.vectorOf(8, Long.MIN_VALUE).copyTo(target);
    Checks.equal(new long[] {7, 8, Long.MIN_VALUE}, target.array());

    TBool flags = TBool.tensorOf(Shape.of(2), ByteBuffer.wrap(new byte[] {5, 0}));
    Checks.equal(ByteBuffer.wrap(new byte[] {1, 0}), flags.rawData());
    Checks.fails(BufferOverflowException.class, () -> floats.copyTo(new float[2]));
    Checks.fails(IllegalArgumentException.class, () -> floats.copyFrom(new float[2]), "takes 3");
  }

  public static void aByteBufferIsReadInItsOwnOrder() {
    Shape one = Shape.of(1);
    for (ByteOrder order : List.of(ByteOrder.BIG_ENDIAN, ByteOrder.LITTLE_ENDIAN)) {
      ByteBuffer bytes = ByteBuffer.allocateDirect(32).order(order);
      bytes.put((byte) 9).putFloat(1.5f).putFloat(-2).flip().position(1);
      Checks.shows("[1.5, -2.0]", Tensor.of(TFloat32.class, Shape.of(2), bytes));
      Checks.shows("[1.5-2.0j]", Tensor.of(TComplex64.class, one, bytes));
      Checks.fails(IllegalArgumentException.class, () -> Tensor.of(TInt32.class, one, bytes), "8");
      bytes.clear().putDouble(3).putDouble(4).flip();
      Checks.shows("[3.0+4.0j]", Tensor.of(TComplex128.class, one, bytes));
      Checks.shows("[258]", Tensor.of(TInt64.class, one, bytes.clear().putLong(258).flip()));
      bytes.clear().putShort((short) 0x3800).flip();
      Checks.shows("[0.5]", Tensor.of(TFloat16.class, one, bytes));
      bytes.clear().putLong(8).put("abcdefgh".getBytes()).flip();
      Checks.equal("abcdefgh", Tensor.of(TString.class, one, bytes).getObject(0));
      bytes.clear().put((byte) 5).flip();
      Checks.equal(TBool.vectorOf(true), Tensor.of(TBool.class, one, bytes));

      TFloat32.vectorOf(7).copyTo(bytes.clear().asFloatBuffer());
      Checks.equal(7f, bytes.getFloat(0));
    }
    Checks.equal(7f, TFloat32.vectorOf(7).rawData().getFloat());
    Checks.equal(7L, TInt64.vectorOf(7).rawData().asLongBuffer().get());
  }

  public static void nestedArraysAreCopiedBothWays() {
    int[][][] values = {{{1, 2, 3}, {4, 5, 6}}, {{7, 8, 9}, {10, 11, 12}}};
    TInt32 tensor = TInt32.tensorOf(StdArrays.ndCopyOf(values));
    Checks.equal(9, tensor.getInt(1, 0, 2));
    int[][][] copy = new int[2][2][3];
    StdArrays.copyFrom(tensor, copy);
    Checks.equal(values, copy);
    for (Object[] wrong : new Object[][] {new int[2][2][4], new int[2][2], new long[2][2][3]}) {
      Checks.fails(IllegalArgumentException.class, () -> StdArrays.copyFrom(tensor, wrong));
    }
  }

  public static void stringsHoldAnyBytes() {
    TString text = TString.vectorOf("gr\u00f6\u00dfer", "");
    Checks.equal(8, text.getBytes(0).length);
    text.setBytes(new byte[] {0, -1}, 1);
    TString copy = Tensor.of(TString.class, text.shape(), text.rawData());
    Checks.equal("gr\u00f6\u00dfer", copy.getObject(0));
    Checks.equal(new byte[] {0, -1}, copy.getBytes(1));
    Checks.equal(text, TString.tensorOf(text));
    Checks.equal(26L, copy.numBytes());
    ByteBuffer cut = text.rawData().limit(20);
    Checks.fails(IllegalArgumentException.class, () -> Tensor.of(TString.class, text.shape(), cut));
  }

  public static void everyKindOfElementPrints() {
    Checks.shows("[200]", TUint8.vectorOf((byte) 200));
    Checks.shows("18446744073709551615", TUint64.tensorOf(Shape.scalar(), new long[] {-1}));
    Checks.shows("[1.0-2.0j]", TComplex64.tensorOf(Shape.of(1), new float[] {1, -2}));
    Checks.shows("[0.5]", TFloat16.vectorOf(0.5f));
    Checks.shows("[\"a\"]", TString.vectorOf("a"));
    Checks.shows("<float64 of shape [0, 2]>", TFloat64.tensorOf(Shape.of(0, 2)));
  }

  public static void impossibleTensorsAreRefused() {
    for (Shape shape : new Shape[] {Shape.of(1L << 55), Shape.of(1L << 40, 1L << 40)}) {
      Checks.fails(IllegalArgumentException.class, () -> TFloat32.tensorOf(shape), "too large");
    }
    Checks.fails(IllegalArgumentException.class, () -> TString.tensorOf(Shape.of(1 << 28)), "GiB");
    Checks.fails(IllegalArgumentException.class, () -> TFloat32.tensorOf(Shape.of(-1)), "known");
    Checks.fails(IllegalArgumentException.class, () -> Tensor.of(TType.class, Shape.of(1)));
  }

  public static void aClosedTensorRefusesUse() {
    TFloat32 tensor = TFloat32.scalarOf(1);
    tensor.close();
    tensor.close();
    Checks.fails(IllegalStateException.class, () -> tensor.getFloat(), "closed");
    Checks.fails(IllegalStateException.class, () -> tensor.setFloat(2), "closed");
    Checks.fails(IllegalStateException.class, () -> Ops.create().constant(tensor), "closed");
  }

  public static void aConstantKeepsTheValueThatItWasGiven() {
    TInt32 tensor = TInt32.vectorOf(1, 2);
    var constant = Ops.create().constant(tensor);
    tensor.setInt(5, 0);
    constant.asTensor().setInt(6, 1);
    Checks.shows("[5, 2]", tensor);
    tensor.close();
    Checks.shows("[1, 2]", constant.asTensor());
  }

  public static void nestedArraysBecomeConstants() {
    Ops tf = Ops.create();
    Checks.shows("[[[1.0], [2.0]]]", tf.constant(new double[][][] {{{1}, {2}}}).asTensor());
    Checks.shows("[[true], [false]]", tf.constant(new boolean[][] {{true}, {false}}).asTensor());
    Checks.shows("[[\"a\"], [\"b\"]]", tf.constant(new String[][] {{"a"}, {"b"}}).asTensor());
    Checks.equal(Shape.of(2, 0), tf.constant(new int[2][0]).shape());
    Checks.equal(DataType.DT_UINT8, tf.constant((byte) 1).asOutput().dataType());
    Checks.fails(
        IllegalArgumentException.class, () -> tf.constant(new int[][] {{1, 2}, {3}}), "ragged");
  }

  public static void aNullValueIsLocated() {
    List<Checks.Action> actions =
        List.of(
            () -> TString.vectorOf("a", null),
            () -> TString.tensorOfBytes(Shape.of(2), new byte[][] {{1}, null}),
            () -> TString.vectorOf("a", "b").setBytes(null, 1),
            () -> TFloat32.vectorOf(1, 2).setObject(null, 1));
    actions.forEach(action -> Checks.fails(NullPointerException.class, action, "value 1 "));
  }
}
