ops:
  reshape: &one
    group: manipulation
    summary: Gives the same values, in row-major order, in another shape.
    python: {signature: "(x, /, shape, *, copy)", scalars: array}
    types: {T: &any [bool, numeric]}
    inputs:
      x: {type: T}
    attrs:
      shape: {type: one_or_list(int), doc: One size may be -1 to take up the rest.}
      copy: {type: bool, optional: true, doc: Demands or forbids a copy. By default it is avoided.}
    outputs:
      y: {type: T, shape: "reshaped(shape(x), shape)", view: true}
    kernel: numpy:reshape(x, shape, copy=copy)
    examples:
      - args: {x: [1, 2, 3, 4], shape: [2, -1]}
        outputs: {y: [[1, 2], [3, 4]]}

  astype:
    <<: *one
    summary: Casts the values to another dtype.
    python: {signature: "(x, dtype, /, *, copy, device)", scalars: array}
    attrs:
      dtype: {type: dtype, one_of: *any}
      copy: {type: bool, default: true, doc: Whether to copy even if `x` has that dtype.}
      device: {type: string, one_of: [cpu], optional: true}
    outputs:
      y: {type: dtype, shape: shape(x), view: true}
    kernel: numpy:astype(x, dtype, copy=copy, device=device)
    examples:
      - args: {x: [1.9, -1.9], dtype: int8}
        outputs: {y: [1, -1]}

  broadcast_to:
    <<: *one
    summary: Stretches an array to a shape, as a read-only view.
    python: {signature: "(x, /, shape)", scalars: array}
    attrs:
      shape: {type: one_or_list(int), values: [nonnegative]}
    requires: ["broadcast(shape(x), shape) == shape"]
    outputs:
      y: {type: T, shape: (*shape), view: true}
    kernel: numpy:broadcast_to
    examples:
      - args: {x: [1, 2], shape: [2, 2]}
        outputs: {y: [[1, 2], [1, 2]]}

  expand_dims:
    <<: *one
    summary: Inserts axes of size 1.
    python: {signature: "(x, /, axis)", scalars: array}
    attrs:
      axis:
        type: one_or_list(int)
        values: [axes(rank(x) + len(axis))]
        doc: Their places in the result.
    outputs:
      y: {type: T, shape: "inserted(shape(x), axis)", view: true}
    kernel: numpy:expand_dims
    examples:
      - args: {x: [1, 2], axis: -1}
        outputs: {y: [[1], [2]]}

  squeeze:
    <<: *one
    summary: Removes axes of size 1.
    python: {signature: "(x, /, axis)", scalars: array}
    attrs:
      axis: {type: axes(x)}
    requires:
      - {rule: "prod(picked(shape(x), axis)) == 1", message: Only axes of size 1 can go.}
    outputs:
      y: {type: T, shape: "reduced(shape(x), axis)", view: true}
    kernel: numpy:squeeze
    examples:
      - args: {x: [[1], [2]], axis: 1}
        outputs: {y: [1, 2]}

  flip:
    <<: *one
    summary: Reverses the order along axes.
    python: {signature: "(x, /, *, axis)"}
    attrs:
      axis: {type: axes(x), optional: true, doc: By default it is all of them.}
    outputs:
      y: {type: T, shape: shape(x), view: true}
    kernel: numpy:flip
    examples:
      - args: {x: [[1, 2], [3, 4]], axis: 0}
        outputs: {y: [[3, 4], [1, 2]]}

  moveaxis:
    <<: *one
    summary: Moves some axes to other places, and keeps the rest in their order.
    python: {signature: "(x, source, destination, /)", scalars: array}
    attrs:
      source: {type: axes(x)}
      destination: {type: axes(x)}
    outputs:
      y: {type: T, shape: "moved(shape(x), source, destination)", view: true}
    kernel: numpy:moveaxis
    examples:
      - args: {x: [[[1, 2]]], source: -1, destination: 0}
        outputs: {y: [[[1]], [[2]]]}

  permute_dims:
    <<: *one
    summary: Puts the axes in another order.
    python: {signature: "(x, /, axes)", scalars: array}
    attrs:
      axes: {type: axes(x), values: [len(axes) == rank(x)]}
    outputs:
      y: {type: T, shape: "picked(shape(x), axes)", view: true}
    kernel: numpy:permute_dims
    examples:
      - args: {x: [[1, 2]], axes: [1, 0]}
        outputs: {y: [[1], [2]]}

  roll:
    <<: *one
    summary: Shifts the values along axes, so that those that leave at one end enter at the other.
    python: {signature: "(x, /, shift, *, axis)", scalars: array}
    attrs:
      shift: {type: one_or_list(int), doc: How far. It may differ for each axis.}
      axis: {type: axes(x), optional: true, doc: By default `x` is shifted as if it were flat.}
    outputs:
      y: {type: T, shape: shape(x)}
    kernel: numpy:roll
    examples:
      - args: {x: [1, 2, 3], shift: 1}
        outputs: {y: [3, 1, 2]}

  tile:
    <<: *one
    summary: Lays copies of an array side by side.
    python: {signature: "(x, repetitions, /)", scalars: array}
    attrs:
      repetitions: {type: list(int), values: [nonnegative], doc: How many along the last axes.}
    outputs:
      y:
        type: T
        shape: (*(with_rank(shape(x), len(repetitions)) * with_rank(repetitions, rank(x))))
    kernel: numpy:tile(x, repetitions)
    examples:
      - args: {x: [1, 2], repetitions: [2, 2]}
        outputs: {y: [[1, 2, 1, 2], [1, 2, 1, 2]]}

  repeat:
    <<: *one
    summary: Repeats each slice along an axis.
    python: {signature: "(x, repeats, /, *, axis)"}
    inputs:
      x: {type: T, shape: "(*before, _ @ axis, *after) if given(axis) else (*_)"}
      repeats: {type: integer, values: [nonnegative], doc: One count for all or one for each.}
    attrs:
      axis: {type: axis(x), optional: true, doc: By default `x` is flattened first.}
    outputs:
      y: {type: T, shape: "(*before, total, *after) if given(axis) else (total)"}
    kernel: numpy:repeat
    examples:
      - args: {x: [7, 8, 9], repeats: [2, 0, 1]}
        outputs: {y: [7, 7, 9]}

  tri$half:
    <<: *one
    family:
      - {half: l, side: above, y: [[1, 0], [3, 4]]}
      - {half: u, side: below, y: [[1, 2], [0, 4]]}
    summary: Gives each matrix with zeros $side a diagonal.
    python: {signature: "(x, /, *, k)"}
    inputs:
      x: {type: T, shape: "(*batch, m, n)"}
    attrs:
      k: {type: int, default: 0, doc: How far that diagonal is above the main one.}
    outputs:
      y: {type: T, shape: "(*batch, m, n)"}
    kernel: numpy:tri$half
    examples:
      - args: {x: [[1, 2], [3, 4]]}
        outputs: {y: $y}

  unstack:
    <<: *one
    summary: Splits an array into its slices along an axis.
    python: {signature: "(x, /, *, axis)"}
    inputs:
      x: {type: T, shape: "(*before, n @ axis, *after)"}
    attrs:
      axis: {type: axis(x), default: 0}
    outputs:
      slices: {type: list(T), length: n, shape: "(*before, *after)", view: true}
    kernel: numpy:unstack
    examples:
      - args: {x: [[1, 2], [3, 4]], axis: 1}
        outputs: {slices: [[1, 3], [2, 4]]}

  stack: &join
    group: manipulation
    summary: Joins arrays of one shape along a new axis.
    python: {signature: "(arrays, /, *, axis)"}
    types:
      T: {one_of: *any, promote: true}
    inputs:
      arrays: {type: list(T), length: N, shape: (*each)}
    attrs:
      axis: {type: int, default: 0, values: [axis(len(each) + 1)], doc: Its place in the result.}
    requires: [N >= 1]
    outputs:
      y: {type: T, shape: "inserted(each, axis, N)"}
    kernel: numpy:stack
    examples:
      - args: {arrays: [[1, 2], [3, 4]], axis: 1}
        outputs: {y: [[1, 3], [2, 4]]}

  concat:
    <<: *join
    summary: Joins arrays along an axis that they have.
    inputs:
      arrays:
        type: list(T)
        length: N
        shape: (*before, _n @ axis, *after) if given(axis) else (*_)
    attrs:
      axis: {type: int, default: 0, nullable: true, doc: With none the arrays are flattened first.}
    outputs:
      y: {type: T, shape: "(*before, sum(_n), *after) if given(axis) else (sum(size(arrays)))"}
    kernel: numpy:concat
    examples:
      - args: {arrays: [[[1, 2]], [[3, 4]]]}
        outputs: {y: [[1, 2], [3, 4]]}
      - args: {arrays: [[[1, 2]], [0.5]], axis: null}
        outputs: {y: [1, 2, 0.5]}

  broadcast_arrays: &several
    group: manipulation
    summary: Stretches arrays to the shape that they broadcast to.
    python: {signature: (*arrays), scalars: array}
    types: {Ts: *any}
    inputs:
      arrays: {type: mixed(Ts)}
    outputs:
      stretched: {type: mixed(Ts), shape: common_shape(arrays), view: true}
    kernel: numpy:broadcast_arrays(*arrays)
    examples:
      - args: {arrays: [[1, 2], 0.5]}
        outputs: {stretched: [[1, 2], [0.5, 0.5]]}

  meshgrid:
    <<: *several
    summary: Gives each coordinate of the points of the grid that some vectors span.
    python: {signature: "(*arrays, indexing)"}
    attrs:
      indexing:
        type: string
        one_of: [xy, ij]
        default: xy
        doc: With `ij` each vector runs along the axis of its place. `xy` swaps the first two.
    outputs:
      grids:
        type: mixed(Ts)
        shape: moved(size(arrays), 0, 1) if indexing == 'xy' and len(Ts) > 1 else size(arrays)
    kernel: numpy:meshgrid(*arrays, indexing=indexing)
    examples:
      - args: {arrays: [[1, 2], [5]]}
        outputs: {grids: [[[1, 2]], [[5, 5]]]}
