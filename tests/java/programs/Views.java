import static org.opwright.ndarray.index.Indices.all;
import static org.opwright.ndarray.index.Indices.at;
import static org.opwright.ndarray.index.Indices.ellipsis;
import static org.opwright.ndarray.index.Indices.flip;
import static org.opwright.ndarray.index.Indices.newAxis;
import static org.opwright.ndarray.index.Indices.odd;
import static org.opwright.ndarray.index.Indices.seq;

import java.nio.ReadOnlyBufferException;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.opwright.Operand;
import org.opwright.ndarray.FloatNdArray;
import org.opwright.ndarray.IntNdArray;
import org.opwright.ndarray.NdArray;
import org.opwright.ndarray.NdArrays;
import org.opwright.ndarray.Shape;
import org.opwright.ndarray.StdArrays;
import org.opwright.ndarray.buffer.DataBuffers;
import org.opwright.ndarray.buffer.FloatDataBuffer;
import org.opwright.op.Ops;
import org.opwright.types.TFloat16;
import org.opwright.types.TFloat32;
import org.opwright.types.TInt32;
import org.opwright.types.TInt8;
import org.opwright.types.TString;

/** Slices, arrays and buffers, as programs for tensorflow/java use them. */
final class Views {
  static TInt32 counting(long... sizes) {
    Shape shape = Shape.of(sizes);
    return TInt32.tensorOf(shape, IntStream.range(0, (int) shape.size()).toArray());
  }

  public static void indicesSelectAndAddDimensions() {
    TInt32 x = counting(2, 3);
    Checks.shows("[3, 4, 5]", x.get(1));
    Checks.shows("[2, 5]", x.slice(all(), at(-1)));
    Checks.shows("[[[1]], [[4]]]", x.slice(ellipsis(), newAxis(), odd()));
    Checks.shows("[[5, 3], [2, 0]]", x.slice(flip(), seq(2, 0)));
    Checks.shows("[4, 1]", x.slice(flip()).slice(all(), at(1)));
    Checks.shows("[4, 5]", x.withShape(Shape.of(3, 2)).get(2));
    Checks.fails(IndexOutOfBoundsException.class, () -> x.slice(at(2)), "size 2");
    Checks.fails(IndexOutOfBoundsException.class, () -> x.slice(all(), all(), all()), "[2, 3]");
    Checks.fails(IndexOutOfBoundsException.class, () -> x.get(0).getInt(3));
  }

  public static void aViewWritesToItsTensorButNotToAConstant() {
    TInt32 x = counting(2, 3);
    IntNdArray column = x.slice(all(), at(0));
    var constant = Ops.create().constant(x);
    column.setInt(9, 1);
    x.set(NdArrays.vectorOf(6, 7, 8), 0);
    Checks.shows("[[6, 7, 8], [9, 4, 5]]", x);
    Checks.shows("[6, 9]", column);
    Checks.equal(counting(2, 3), constant.asTensor());
    x.close();
    Checks.fails(IllegalStateException.class, () -> column.getInt(0), "closed");
  }

  public static void aCopyMayOverlapItsSource() {
    TInt32 x = counting(50_000);
    x.slice(flip()).copyTo(x);
    Checks.equal(IntStream.range(0, 50_000).map(i -> 49_999 - i).toArray(), x.toArray());
  }

  public static void sequencesVisitRowsAndScalars() {
    FloatNdArray x = NdArrays.ofFloats(Shape.of(2, 2));
    x.scalars().forEachIndexed((place, scalar) -> scalar.setFloat(10 * place[0] + place[1]));
    for (FloatNdArray row : x.elements(0)) {
      row.setFloat(-row.getFloat(1), 1);
    }
    Checks.equal(new float[][] {{0, -1}, {10, -11}}, StdArrays.array2dCopyOf(x));
    Checks.equal(15, counting(2, 3).streamOfInts().sum());
  }

  public static void arraysAndBuffersBecomeTensorsAndConstants() {
    float[] values = {1, 2, 3, 4};
    FloatDataBuffer buffer = DataBuffers.of(values);
    FloatNdArray matrix = NdArrays.wrap(Shape.of(2, 2), buffer).setFloat(9, 1, 1);
    Checks.equal(9f, values[3]);
    Ops tf = Ops.create();
    Operand<TFloat32> ofArray = tf.constant(matrix);
    Operand<TFloat16> ofHalves = tf.constant(TFloat16.tensorOf(matrix));
    Checks.equal(ofArray.asTensor(), tf.constant(Shape.of(2, 2), buffer).asTensor());
    Checks.equal(matrix, ofHalves.asTensor());

    TFloat32.vectorOf(5, 6).copyTo(buffer.offset(1));
    Checks.equal(new float[] {1, 5, 6, 9}, values);
    Checks.equal(6f, TFloat32.vectorOf(5, 6).asRawTensor().data().asFloats().getFloat(1));
    FloatDataBuffer fixed = DataBuffers.of(values, true, false);
    Checks.fails(ReadOnlyBufferException.class, () -> fixed.setFloat(0, 0));
  }

  public static void stringsKeepTheirBytesThroughViews() {
    NdArray<String> words = NdArrays.vectorOfObjects("a", "b");
    TString text = TString.tensorOf(words).setBytes(new byte[] {-1}, 0);
    Checks.equal(new byte[] {-1}, TString.tensorOf(text.slice(flip())).getBytes(1));
    Checks.shows("[\"a\", \"b\"]", Ops.create().constant(words).asTensor());
  }

  public static void aLargeTensorPrintsItsCorners() {
    Checks.shows(
        "[[0, 1, 2, ..., 997, 998, 999], [1000, 1001, 1002, ..., 1997, 1998, 1999]]"
            + " (int32 of shape [2, 1000])",
        counting(2, 1000));
    long[] sizes = new long[20];
    Arrays.fill(sizes, 2);
    Checks.equal(true, TInt8.tensorOf(Shape.of(sizes)).toString().length() < 10_000);
  }

  public static void anEagerResultPrintsItsValues() {
    Ops tf = Ops.create();
    var sums = tf.math.segmentSum(tf.array(1f, 2f), tf.array(0, 0), tf.constant(1));
    Checks.shows("<SegmentSumV2 'SegmentSum:0' float32 [3.0]>", sums);
  }
}
