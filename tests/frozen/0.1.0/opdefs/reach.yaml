# Every feature of the spec language, once.
ops:
  Concat:
    group: array
    summary: Joins tensors along an axis.
    types:
      T: any
    inputs:
      parts:
        type: list(T)
        length: N
        shape: (*before, _size @ axis, *after)
    attrs:
      axis: {type: int, default: 0}
    requires:
      - rule: N >= 1
        message: There is nothing to join.
    outputs:
      joined:
        type: T
        shape: (*before, sum(_size), *after)
    kernel: reach_kernels:concat
    gradient: {op: Split, function: reach_kernels:concat_gradient}
    examples:
      - args: {parts: [[[1], [2]], [[3, 4], [5, 6]]], axis: -1}
        outputs: {joined: [[1, 3, 4], [2, 5, 6]]}
      - doc: Strings, with awkward characters.
        args: {parts: [["a\"b", "größer"], ["*/", ""]]}
        outputs: {joined: ["a\"b", "größer", "*/", ""]}
      - args: {parts: [[1+2j], [3]]}
        outputs: {joined: [1+2j, 3]}
      - args: {parts: [{shape: [0, 2]}, [[-128, 127]]]}
        types: {T: int8}
        outputs: {joined: [[-128, 127]]}
      - args: {parts: [[nan, inf], [0.5]]}
        types: {T: bfloat16}
        outputs: {joined: [nan, inf, 0.5]}

  Split:
    group: array
    summary: Cuts a tensor into equal parts.
    types:
      T: any
    inputs:
      x: {type: T, shape: "(n, *rest)"}
    attrs:
      count:
        type: int
        values: [count >= 1, n % count == 0]
    outputs:
      parts:
        type: list(T)
        length: count
        shape: (n // count, *rest)
    kernel: reach_kernels:split
    examples:
      - args: {x: [true, false, true, true], count: 2}
        outputs: {parts: [[true, false], [true, true]]}

  Row$Name:
    family:
      - {Name: Sum, noun: sum, dtypes: numeric, result: [[3], [7]]}
      - {Name: Max, noun: max, dtypes: real, result: [[2], [4]]}
    group: math.rows
    summary: Gives the $noun along an axis, for $5.
    types:
      T: $dtypes
    inputs:
      x:
        type: T
        shape: (*before, _ @ axis, *after)
    attrs:
      axis: {type: int, default: -1}
      keepdims: {type: bool, default: false}
    outputs:
      y:
        type: T
        shape: (*before, 1, *after) if keepdims else (*before, *after)
    kernel: reach_kernels:row_$noun
    examples:
      - args: {x: [[1, 2], [3, 4]], keepdims: true}
        types: {T: float16}
        outputs: {y: $result}

  Affine:
    group: math
    summary: Scales a tensor, and may shift it.
    types:
      T: float
    inputs:
      x: {type: T, shape: (*a)}
      shift: {type: T, shape: (*b), optional: true}
      scale: {type: T, shape: (*c)}
    attrs:
      limit: {type: float, optional: true, values: [limit > 0]}
    outputs:
      y:
        type: T
        shape: broadcast(a, b, c) if given(shift) else broadcast(a, c)
      clipped: {type: int64, shape: (), optional: true}
    kernel: reach_kernels:affine
    examples:
      - args: {x: [1, 2], scale: 2}
        outputs: {y: [2, 4]}
      - args: {x: [1, 2], scale: 2, shift: [[0], [10]], limit: 12.5}
        outputs: {y: [[2, 4], [12, 12.5]], clipped: 1}

  Fill:
    summary: Makes a tensor of a chosen dtype.
    java: {aliases: [array.Full]}
    python: {aliases: [array.full]}
    inputs:
      dims: {type: int64, shape: (rank), values: [nonnegative]}
    attrs:
      dtype: {type: dtype, one_of: real, default: float32}
      value: {type: tensor, default: {data: 1, dtype: int32}}
    outputs:
      filled: {type: dtype, shape: (*dims)}
    kernel: reach_kernels:fill
    examples:
      - args: {dims: [2]}
        outputs: {filled: [1, 1]}
      - args: {dims: [1, 2], dtype: uint8, value: 7}
        outputs: {filled: [[7, 7]]}

  IdentityN:
    summary: Returns tensors of mixed dtypes.
    deprecated: Use the inputs themselves.
    types:
      Ts: any
    inputs:
      xs: {type: mixed(Ts)}
    outputs:
      ys: {type: mixed(Ts)}
    kernel: reach_kernels:identity_n
    examples:
      - args: {xs: [[1, 2], 0.5, [a]]}
        outputs: {ys: [[1, 2], 0.5, [a]]}

  Describe:
    summary: Prints attrs of every type.
    python: {hidden: true}
    java: {name: DescribeAttrs, hidden: true}
    cpp: {group: text}
    attrs:
      lambda: {type: function}
      sizes: {type: list(int), default: [1, 2], values: [nonnegative]}
      weights: {type: list(float), default: [inf]}
      words: {type: list(string), default: []}
      flags: {type: list(bool), default: [true]}
      dtypes: {type: list(dtype), default: [int32]}
      shape: {type: shape, default: unknown}
      shapes: {type: list(shape), default: [[1, -1], []]}
      name: {type: string, default: "", java: {name: label}}
    outputs:
      text: {type: string, shape: ()}
    kernel: reach_kernels:describe
    examples:
      - args: {lambda: "builtins:len"}
        outputs: {text: "2 (inf,) () (True,) int32 None ((1, -1), ()) "}
      - args:
          lambda: builtins:sum
          sizes: [3, 4]
          weights: [0.5]
          words: [a, b]
          flags: []
          dtypes: [float32, bool]
          shape: [2, -1]
          shapes: [unknown]
          name: x
        outputs: {text: "7 (0.5,) ('a', 'b') () float32,bool (2, -1) (None,) x"}

  Narrow:
    summary: Stores integers in the smallest dtype that holds them.
    inputs:
      x: {type: integer}
    outputs:
      y: {type: integer}
    shape_function: reach_kernels:same_shape
    kernel: reach_kernels:narrow
    examples:
      - args: {x: [1, 300]}
        outputs: {y: [1, 300]}

  Pack:
    group: box
    summary: Puts a vector in a box.
    types:
      T: [float32, float64]
    inputs:
      x: {type: T, shape: (n)}
    outputs:
      box: {type: Box(T), shape: (n)}
    kernel: reach_kernels:Box
    examples:
      - args: {x: [1, 2]}
        types: {T: float32}
        outputs:
          box: {op: Pick, args: {positions: [1]}, outputs: {picked: [2]}}

  Pick:
    group: box
    summary: Reads entries of a box.
    types:
      type: [float32, float64]
    inputs:
      box: {type: Box(type), shape: (n)}
      positions: {type: index, shape: (k), values: [index(n), increasing if strict]}
    attrs:
      strict: {type: bool, default: false}
    outputs:
      picked: {type: type, shape: (k)}
    kernel: reach_kernels:pick
    examples:
      - args:
          box: {op: Pack, args: {x: [5, 6, 7]}}
          positions: {op: Concat, args: {parts: [[2], [0]]}}
        outputs: {picked: [7, 5]}

  Assert:
    summary: Has no output.
    inputs:
      condition: {type: bool, shape: ()}
    kernel: reach_kernels:assert_true
    examples:
      - args: {condition: true}
