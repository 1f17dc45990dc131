ops:
  Concat:
    group: layout
    summary: Joins arrays along an axis, or all their values.
    python: {signature: "(arrays, /, axis, *, out)"}
    types:
      T: {one_of: [bool, numeric], promote: true}
    inputs:
      arrays:
        type: list(T)
        shape: (*before, _size @ axis, *after) if given(axis) else (*_)
    attrs:
      axis: {type: int, default: 0, nullable: true}
    outputs:
      joined: {type: T, shape: "(*before, sum(_size), *after) if given(axis) else (_)"}
    kernel: numpy:concatenate
    examples:
      - args: {arrays: [[[1]], [[2.5]]]}
        outputs: {joined: [[1], [2.5]]}
      - args: {arrays: [[[1]], [[2]]], axis: null}
        outputs: {joined: [1, 2]}

  BroadcastArrays:
    group: layout
    summary: Stretches arrays to one shape.
    python: {signature: "(*arrays)", lists: tuple, scalars: array}
    types: {Ts: [bool, numeric]}
    inputs:
      arrays: {type: mixed(Ts)}
    outputs:
      stretched: {type: mixed(Ts), shape: common_shape(arrays), view: true}
    kernel: numpy:broadcast_arrays(*arrays)
    examples:
      - args: {arrays: [[1, 2], 0.5]}
        outputs: {stretched: [[1, 2], [0.5, 0.5]]}

  Nonzero:
    group: layout
    summary: Gives the positions of the values that are not zero.
    inputs:
      x: {type: numeric, shape: "(_, *_)"}
    outputs:
      indices: {type: list(int64), length: rank(x), shape: (count), python: {lists: tuple}}
    kernel: numpy:nonzero
    examples:
      - args: {x: [[0, 5], [7, 0]]}
        outputs: {indices: [[0, 1], [1, 0]]}

  Reshape:
    group: layout
    summary: Gives the same values in another shape.
    python: {scalars: array}
    types: {T: [bool, numeric]}
    inputs:
      x: {type: T}
    attrs:
      sizes: {type: one_or_list(int)}
    outputs:
      y: {type: T, shape: "reshaped(shape(x), sizes)", view: true}
    kernel: numpy:reshape(x, sizes)
    examples:
      - args: {x: [[1, 2]], sizes: -1}
        outputs: {y: [1, 2]}

  Sum:
    group: layout
    summary: Adds up values along axes.
    python: {signature: "(x, /, axis, dtype, out, keepdims)"}
    types: {T: [bool, numeric]}
    inputs:
      x: {type: T}
    attrs:
      axis: {type: axes(x), optional: true}
      dtype: {type: dtype, one_of: numeric, optional: true}
      keepdims: {type: bool, default: false}
    outputs:
      total:
        type: dtype if given(dtype) else sum_of(T)
        shape: reduced(shape(x), axis, keepdims)
    kernel: numpy:sum
    examples:
      - args: {x: {data: [100, 100], dtype: int8}}
        outputs: {total: 200}
      - args: {x: [[1, 2]], axis: -1, dtype: float32}
        outputs: {total: [3]}
