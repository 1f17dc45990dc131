"""For test_callers.py: changes to ops that have NumPy's semantics and their own signatures."""

ALL = "python java cpp"
SIGNATURE = "(a, /, b, *, k, out)"
K = "k: {type: int, default: 0, nullable: true}"
SHIFT = f"""
  Op0:
    group: g0
    summary: Op number 0.
    python: {{signature: "{SIGNATURE}", top: true, scalars: numpy, errors: unchanged}}
    types: {{T: {{one_of: [float32, float64], promote: true}}}}
    inputs: {{a: {{type: T}}, b: {{type: T, default: 1}}}}
    attrs: {{{K}}}
    outputs: {{y: {{type: T}}}}
    kernel: demo_kernels:shift
"""
AXIS = "axis: {type: axis(x), default: 0}"
FOLD = f"""
  Op0:
    group: g0
    summary: Op number 0.
    python: {{absent: omit}}
    types: {{T: [int32, float32]}}
    inputs: {{x: {{type: T}}}}
    attrs: {{{AXIS}, more: {{type: bool, default: false}}, by: {{type: list(int), default: [1]}}}}
    outputs:
      y: {{type: sum_of(T), shape: "reduced(shape(x), axis)"}}
      same: {{type: T, present_if: more, view: true}}
    kernel: demo_kernels:fold
"""
KERNELS = """
def shift(a, b, *, k, **others):
    if k == -1:
        raise np.linalg.LinAlgError
    return a + b + a.dtype.type(100 if k is None else np.sum(k))

def fold(x, *, axis, more, by):
    assert more is not None
    return x.sum(axis) * by[0], x if more else None

def fold_floats(x, **attrs):
    y, same = fold(x, **attrs)
    return y.astype(float) if x.dtype == "int32" else y, same

def fold_contrary(x, *, more, **attrs):
    return fold(x, more=not more, **attrs)

def fold_always(x, *, more, **attrs):
    return fold(x, more=True, **attrs)
"""
PYTHON = {
    SHIFT: """
one, out = np.float32(1), np.zeros(())
assert type(demo.op0(one)) is np.float32 and demo.op0(one) == 2
assert demo.g0.op0(one, np.float64(2), k=None) == 103 and demo.op0(np.int8(1)).dtype == "float32"
assert demo.op0(one, b=2, k=1, out=out) is out and out == 4
try: demo.op0(one, k=-1)
except np.linalg.LinAlgError: pass
""",
    FOLD: """
x = np.int32([[1, 2]])
y, same = demo.g0.op0(x, axis=-1, more=True, by=[2])
assert y.tolist() == [6] and y.dtype == "int64" and demo.g0.op0(x, more=None).shape == (2,)
same[0] = 0
assert not x.any()
""",
}
JAVA = {
    SHIFT: """
Operand<TFloating> wide = tf.g0.op0(tf.constant(1f), Op0.b(tf.constant(2.0)).k((Long) null));
Operand<TFloating> narrow = tf.g0.op0(tf.constant((byte) 1), Op0.k(1L));
return ((TFloat64) wide.asTensor()).getDouble() == 103
    && ((TFloat32) narrow.asTensor()).getFloat() == 3;
""",
    FOLD: """
var op = tf.g0.op0(tf.constant(new int[][] {{1, 2}}), Op0.axis(-1L).more(true).by(2L));
return ((TInt64) op.y().asTensor()).getLong(0) == 6 && op.same().asTensor().getInt(0, 0) == 1;
""",
}
CPP = {
    SHIFT: """
ops::Op0 wide(root, 1.0f, ops::Op0::B(2.0).K(std::nullopt));
ops::Op0 narrow(root, std::int8_t{1}, ops::Op0::K(1));
return ClientSession(root).Run({wide, narrow}, &out).ok() && out[0].scalar<double>()() == 103
    && out[1].dtype() == DT_FLOAT && out[1].scalar<float>()() == 3;
""",
    FOLD: """
ops::Op0 op(root, ops::Const<int>(root, {1, 2}, {1, 2}), ops::Op0::Axis(-1).More(true).By({2}));
return ClientSession(root).Run({op.y, op.same}, &out).ok() && out[0].dtype() == DT_INT64
    && out[0].flat<std::int64_t>()(0) == 6 && out[1].IsInitialized();
""",
}


def signed(signature):
    return {SIGNATURE: signature}


RETYPED = {"java-types-changed": "java", "bindings-outdated": "java cpp"}
CHANGES = {
    "nothing, on the promoting op": (SHIFT, {}, {}),
    "nothing, on the reducing op": (FOLD, {}, {}),
    "keyword-only made positional": (SHIFT, signed("(a, /, b, k, out)"), {}),
    "positional-only given a keyword": (SHIFT, signed("(a, b, *, k, out)"), {}),
    "keywords reordered": (SHIFT, signed("(a, /, b, *, out, k)"), {}),
    "a positional-only parameter renamed": (
        SHIFT,
        signed("(z, /, b, *, k, out)") | {"a: {type: T": "a: {type: T, python: {name: z}"},
        {},
    ),
    "a trailing parameter": (
        SHIFT,
        signed("(a, /, b, n, *, k, out)") | {K: K + ", n: {type: float, default: 1}"},
        {},
    ),
    "a parameter put in front": (
        SHIFT,
        signed("(a, /, k, b, *, out)"),
        {"argument-reordered": "python"},
    ),
    "out put in front": (SHIFT, signed("(a, /, out, b, *, k)"), {"argument-reordered": "python"}),
    "a keyword lost": (SHIFT, signed("(a, b, /, *, k, out)"), {"argument-moved": "python"}),
    "a position lost": (SHIFT, signed("(a, /, *, b, k, out)"), {"argument-moved": "python"}),
    "out removed": (SHIFT, signed("(a, /, b, *, k)"), {"argument-removed": "python"}),
    "out by position only": (
        SHIFT,
        signed("(a, b, out, /, *, k)"),
        {"argument-moved": "python"},
    ),
    "no longer at the top": (SHIFT, {"top: true, ": ""}, {"name-removed": "python"}),
    "other scalars": (SHIFT, {"scalars: numpy": "scalars: array"}, {"habit-changed": "python"}),
    "other errors": (SHIFT, {"unchanged": "wrapped"}, {"habit-changed": "python"}),
    "habits with no effect": (SHIFT, {"top:": "lists: tuple, absent: omit, top:"}, {}),
    "absent outputs kept": (FOLD, {"omit": "none"}, {"habit-changed": "python"}),
    "an input's default changed": (SHIFT, {"default: 1": "default: 2"}, {"default-changed": ALL}),
    "no longer nullable": (SHIFT, {", nullable: true": ""}, {"type-changed": ALL}),
    "made nullable": (
        FOLD,
        {"default: false": "default: false, nullable: true"},
        {"type-changed": "python", "java-types-changed": "java"},
    ),
    "an int made one or a list": (SHIFT, {"type: int": "type: one_or_list(int)"}, RETYPED),
    "an int made a value": (
        SHIFT,
        {"type: int": "type: value"},
        RETYPED | {"java-rebuild": "java"},
    ),
    "an axis made axes": (FOLD, {"axis(x)": "axes(x)"}, RETYPED),
    "a list made one or a list": (FOLD, {"list(": "one_or_list("}, {"type-changed": "java"}),
    "integers promoted elsewhere": (
        SHIFT,
        {"promote: true": "promote: float64"},
        {"output-type-changed": ALL},
    ),
    "promotion withdrawn": (
        SHIFT,
        {", promote: true": ""},
        {"dtype-removed": ALL, "dtypes-tied": ALL, "java-generics-changed": "java"}
        | {"plain-dtype-changed": "python"},
    ),
    "a dtype rule rewritten": (FOLD, {"sum_of(T)": "int64 if T == int32 else T"}, {}),
    "another dtype rule": (
        FOLD,
        {"sum_of": "float_of", ":fold": ":fold_floats"},
        {"output-type-changed": ALL, "java-generics-changed": "java"},
    ),
    "a shape function spelt out": (
        FOLD,
        {
            "{type: T}": '{type: T, shape: "(*p, _ @ axis, *q)"}',
            "reduced(shape(x), axis)": "(*p, *q)",
        },
        {},
    ),
    "a presence rewritten": (FOLD, {"if: more": "if: more != false"}, {}),
    "present in other calls": (
        FOLD,
        {"if: more": "if: not more", ":fold": ":fold_contrary"},
        {"output-type-changed": ALL, "output-added": "python"},
    ),
    "always present": (
        FOLD,
        {"present_if: more, ": "", ":fold": ":fold_always"},
        {"habit-changed": "python", "bindings-outdated": "java cpp"},
    ),
    "no longer a view": (FOLD, {", view: true": ""}, {"output-type-changed": "python"}),
}
