import com.example.reach.op.Ops;
import com.example.reach.op.array.Concat;
import com.example.reach.op.array.Full;
import com.example.reach.op.array.Split;
import com.example.reach.op.core.DescribeAttrs;
import com.example.reach.op.core.Fill;
import com.example.reach.op.math.Affine;
import java.util.ArrayList;
import java.util.List;
import org.opwright.ConcreteFunction;
import org.opwright.Graph;
import org.opwright.GraphOperation;
import org.opwright.InvalidArgumentException;
import org.opwright.Operand;
import org.opwright.Worker;
import org.opwright.ndarray.Shape;
import org.opwright.op.Op;
import org.opwright.proto.DataType;
import org.opwright.types.TBool;
import org.opwright.types.TFloat32;
import org.opwright.types.TInt32;
import org.opwright.types.TUint8;

/** None of this may need a worker. */
final class Building {
  private static Ops ops() {
    return Ops.create(new Graph(Worker.builder().python("/no/such/python").build()));
  }

  private static GraphOperation node(Op op) {
    return (GraphOperation) op.op();
  }

  public static void namesAreUnique() {
    Ops tf = ops();
    Ops layer = tf.withSubScope("layer");
    List<String> names = new ArrayList<>();
    for (Ops scope : List.of(tf, tf, tf.withName("Const_2"), tf, layer, layer.withName("x"))) {
      names.add(scope.constant(1).op().name());
    }
    names.add(tf.withSubScope("layer").withSubScope("inner").constant(1).op().name());
    Checks.shows(
        "[Const, Const_1, Const_2, Const_3, layer/Const, layer/x, layer_1/inner/Const]", names);
    Checks.equal("layer/x:0", ((Graph) tf.scope().env()).output("layer/x").name());
    Checks.fails(IllegalArgumentException.class, () -> tf.withName("a:b"), "a:b");
  }

  @SuppressWarnings("deprecation")
  public static void dtypesAndLengthsAreKnown() {
    Ops tf = ops();
    Split<TBool> split = tf.array.split(tf.placeholder(TBool.class), 3L);
    Checks.equal(3, split.parts().size());
    for (Operand<TBool> part : split) {
      Checks.equal(TBool.class, part.type());
    }
    var dims = tf.constant(new long[] {2});
    Checks.equal(TFloat32.class, tf.fill(dims).type());
    Checks.equal(TUint8.class, Full.create(tf.scope(), dims, TUint8.class).type());
    var mixed = tf.identityN(List.of(dims, tf.constant("a"))).ys();
    Checks.equal(DataType.DT_STRING, mixed.get(1).dataType());
    Checks.equal(DataType.DT_INVALID, tf.narrow(dims).y().dataType());
    Checks.equal(DataType.DT_VARIANT, tf.box.pack(tf.constant(1f)).box().dataType());
    Checks.fails(InvalidArgumentException.class, () -> mixed.get(1).expect(TInt32.class), "string");
    Checks.fails(InvalidArgumentException.class, () -> tf.array.split(dims, 1L << 40), "count");
  }

  public static void inputsReadBackOperandsAndAttrs() {
    Ops tf = ops();
    Operand<TFloat32> x = tf.constant(1f);
    Operand<TFloat32> y = tf.constant(2f);
    Concat<TFloat32> concat = tf.array.concat(List.of(x, y), Concat.axis(1L), Concat.axis(-1L));
    var joined = new Concat.Inputs<TFloat32>(node(concat));
    Checks.equal(List.of(x.asOutput(), y.asOutput()), joined.parts);
    Checks.equal(-1L, joined.axis);
    Checks.equal(DataType.DT_FLOAT, joined.T);
    Checks.equal(concat, joined.getOutputs());
    Checks.equal(2L, node(concat).attributes().getAttrInt("N"));

    var bare = new Affine.Inputs<TFloat32>(node(tf.math.affine(x, y)));
    Checks.equal(null, bare.shift);
    Checks.equal(null, bare.limit);
    var full = new Affine.Inputs<TFloat32>(node(tf.math.affine(x, y, Affine.shift(x).limit(0.1f))));
    Checks.equal(x.asOutput(), full.shift);
    Checks.equal(y.asOutput(), full.scale);
    Checks.equal(0.1f, full.limit);
    Checks.fails(IllegalArgumentException.class, () -> new Fill.Inputs(node(concat)), "Fill");
  }

  public static void inputsReadBackEveryTypeOfAttr() {
    Ops tf = ops();
    List<Long> sizes = new ArrayList<>(List.of(4L));
    var options = DescribeAttrs.sizes(sizes).words("a", "b").label("x");
    sizes.add(5L);
    var op =
        DescribeAttrs.create(tf.scope(), ConcreteFunction.of("m:f"), List.of(TBool.class), options);
    var inputs = new DescribeAttrs.Inputs(node(op));
    Checks.equal(new long[] {4}, inputs.sizes);
    Checks.equal(new float[] {Float.POSITIVE_INFINITY}, inputs.weights);
    Checks.equal(new String[] {"a", "b"}, inputs.words);
    Checks.equal(new boolean[] {true}, inputs.flags);
    Checks.equal(new DataType[] {DataType.DT_BOOL}, inputs.dtypes);
    Checks.equal(Shape.unknown(), inputs.shape);
    Checks.equal(new Shape[] {Shape.of(1, -1), Shape.scalar()}, inputs.shapes);
    Checks.equal("x", inputs.label);
    Checks.shows("1", new Fill.Inputs(node(tf.fill(tf.constant(new long[0])))).value);
  }

  public static void misuseIsRefused() {
    Ops tf = ops();
    var x = tf.constant(1f);
    var foreign = ops().constant(1f);
    Checks.fails(
        InvalidArgumentException.class, () -> tf.math.affine(x, foreign), "scale", "another");
    Checks.fails(
        InvalidArgumentException.class, () -> tf.math.affine(x, x, Affine.shift(foreign)), "shift");
    Checks.fails(InvalidArgumentException.class, () -> Ops.create().math.affine(x, x), "another");
    Checks.fails(NullPointerException.class, () -> tf.math.affine(x, null), "Affine: scale");
    Checks.fails(IllegalStateException.class, x::asTensor, "Session");
    Checks.fails(IllegalStateException.class, () -> Ops.create().placeholder(TBool.class), "Graph");
    tf.scope().env().close();
    Checks.fails(IllegalStateException.class, () -> tf.math.affine(x, x), "closed");
  }
}
