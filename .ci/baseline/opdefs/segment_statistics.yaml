ops:
  SegmentReduce:
    group: math
    summary: Reduces the slices of a tensor that share an id, as a group-by does.
    description: |
      Each id labels one slice of `data` along `axis`, and the slices with the same id are a segment.
      The ids may come in any order. Slice `s` of the output reduces segment `s`, element by element.

      - An integer `sum` or `prod` that overflows wraps around.
      - The `mean` of integers never overflows, and is rounded towards zero.
      - `min` and `max` order complex numbers by their real parts, then by their imaginary parts.
      - `var` is the sum of the squared deviations from the mean, over the number of values less
        `ddof`; it is NaN where that divisor is not positive. `std` is its square root. Both need
        floats.

      A NaN among the values makes the result NaN, unless `skip_nan` is set.
    types:
      T: [bool, numeric]
      Tindices: index
      Tnumsegments: index
    inputs:
      data:
        type: T
        shape: (*before, n @ axis, *after)
        doc: The slices to reduce.
      segment_ids:
        type: Tindices
        shape: (n)
        values: [nonnegative, below(num_segments)]
        doc: The segment of each slice.
      num_segments: &num_segments
        type: Tnumsegments
        shape: ()
        values: [nonnegative]
        optional: true
        doc: How many segments there are. By default, the largest id plus one.
      fill_value:
        type: T
        shape: ()
        optional: true
        doc: The result for an empty segment. By default, 0.
    attrs:
      mode:
        type: string
        one_of: [sum, mean, min, max, prod, var, std, count, first, last, median, any, all]
        doc: How to reduce a segment.
      axis:
        type: int
        default: 0
        doc: The axis that the ids run along. A negative one counts from the end.
      skip_nan:
        type: bool
        default: false
        doc: Whether to leave NaNs out. Where nothing else is left, the result is `fill_value`.
      ddof:
        type: int
        default: 0
        values: [ddof >= 0]
        doc: What `var` and `std` take off the number of values; 1 for a sample's variance.
      dtype: {type: dtype, one_of: [bool, numeric], optional: true}
    outputs:
      output:
        # An accepted break: the release gave `T`, in which sums wrapped and means were cut.
        type: >-
          dtype if given(dtype) else int64 if mode == 'count' else bool if mode in ('any', 'all')
          else sum_of(T) if mode in ('sum', 'prod') else real_of(float_of(T)) if mode in ('var', 'std')
          else float_of(T) if mode in ('mean', 'median') else T
        java: {type: T}
        shape: (*before, num_segments, *after) if given(num_segments) else (*before, segments, *after)
        doc: One slice per segment.
    gradient: opwright_runtime._composites.gradients.segment:of_reduce
    combine:
      over: n
      keep: [before, after]
      by: opwright_runtime._composites.partials:reduce
    kernel:
      numpy: opwright_runtime._kernels.numpy.segment_statistics:statistics.reduce
      numba: opwright_runtime._kernels.numba.segment:statistics.reduce
      cupy: opwright_runtime._kernels.cupy.segment:statistics.reduce
    picture: {from: data, ids: segment_ids, to: output}
    examples:
      - doc: The mean of each segment. Segment 1 is empty.
        args:
          data: [1.0, 10.0, 3.0, 20.0]
          segment_ids: [2, 0, 2, 0]
          mode: mean
        outputs:
          output: [15, 0, 2]
      - doc: Columns are grouped here, NaNs are left out, and -1 marks where no value is left.
        args:
          data: [[1.0, 7.0, 3.0], [nan, nan, 4.0]]
          segment_ids: [0, 1, 0]
          mode: max
          axis: 1
          skip_nan: true
          fill_value: -1.0
        outputs:
          output: [[3, 7], [4, -1]]
      - doc: The standard deviation of two samples.
        args:
          data: [1.0, 3.0, 5.0, 9.0, 9.0]
          segment_ids: [0, 0, 0, 1, 1]
          mode: std
          ddof: 1
        outputs:
          output: [2, 0]

  SegmentSoftmax:
    group: math
    summary: Turns scores into weights that sum to 1 within each segment.
    description: |
      A segment is the rows of `data` that have the same id. Each value becomes its exponential, over
      the sum of the exponentials in its segment and column. This is how graph attention weighs the
      edges that enter a node.

      Large values do not overflow. A value of `-inf` gets no weight, and a segment that is all `-inf`
      is zeros. A segment that holds NaN or `inf` is NaN throughout that column.
    types: &float_types
      T: float
      Tindices: index
      Tnumsegments: index
    inputs: &rows_by_id
      data:
        type: T
        shape: (n, *rest)
        doc: The values, in rows.
      segment_ids:
        type: Tindices
        shape: (n)
        values: [nonnegative, below(num_segments)]
        doc: The segment of each row. They may come in any order.
      num_segments: *num_segments
    outputs:
      output:
        type: T
        shape: (n, *rest)
        doc: The weight of each value.
    gradient: opwright_runtime._composites.gradients.segment:of_softmax
    kernel:
      numpy: opwright_runtime._kernels.numpy.segment_statistics:statistics.softmax
      numba: opwright_runtime._kernels.numba.segment:statistics.softmax
      cupy: opwright_runtime._kernels.cupy.segment:statistics.softmax
    picture: {from: data, ids: segment_ids, to: output}
    examples:
      - doc: Equal scores share their segment equally, however large they are.
        args:
          data: [1000.0, 1.0, 1000.0, 2.0]
          segment_ids: [0, 1, 0, 1]
        outputs:
          output: [0.5, 0.268941, 0.5, 0.731059]

  SegmentLogSumExp:
    group: math
    summary: Gives the logarithm of the sum of the exponentials in each segment.
    description: |
      A segment is the rows of `data` that have the same id, and each column is reduced on its own.
      This adds probabilities that are held as logarithms, with no overflow for large values and no
      underflow for small ones. A NaN among the values makes the result NaN.
    types: *float_types
    inputs: *rows_by_id
    outputs:
      output:
        type: T
        shape: &row_per_segment (num_segments, *rest) if given(num_segments) else (segments, *rest)
        doc: One row per segment; `-inf` where a segment is empty.
    gradient: opwright_runtime._composites.gradients.segment:of_log_sum_exp
    combine:
      over: n
      keep: [rest]
      by: opwright_runtime._composites.partials:log_sum_exp
    kernel:
      numpy: opwright_runtime._kernels.numpy.segment_statistics:statistics.log_sum_exp
      numba: opwright_runtime._kernels.numba.segment:statistics.log_sum_exp
      cupy: opwright_runtime._kernels.cupy.segment:statistics.log_sum_exp
    picture: {from: data, ids: segment_ids, to: output}
    examples:
      - doc: Two equal values give that value plus the logarithm of 2. Segment 1 is empty.
        args:
          data: [1000.0, 5.0, 1000.0]
          segment_ids: [0, 2, 0]
        outputs:
          output: [1000.693147, -inf, 5]

  SegmentArg$Name:
    family:
      - {Name: Max, mode: max, noun: maximum, result: [2, -1, 1]}
      - {Name: Min, mode: min, noun: minimum, result: [0, -1, 1]}
    group: math
    summary: Finds the row that holds the $noun of each segment.
    description: |
      A segment is the rows of `data` that have the same id, and each column is searched on its own.
      Of equal values the first wins. As in NumPy, a NaN beats every number, and complex numbers are
      ordered by their real parts, then by their imaginary parts.
    types:
      T: numeric
      Tindices: index
      Tnumsegments: index
    inputs: *rows_by_id
    outputs:
      output:
        type: int64
        shape: *row_per_segment
        doc: For each segment and column, a row of `data`; -1 where a segment is empty.
    kernel:
      numpy: opwright_runtime._kernels.numpy.segment_statistics:statistics.arg_$mode
      numba: opwright_runtime._kernels.numba.segment:statistics.arg_$mode
      cupy: opwright_runtime._kernels.cupy.segment:statistics.arg_$mode
    picture: {from: data, ids: segment_ids, to: output}
    examples:
      - doc: Segment 0 is rows 0 and 2, segment 1 is empty, and the two rows of segment 2 tie.
        args:
          data: [4, 7, 9, 7]
          segment_ids: [0, 2, 0, 2]
        outputs:
          output: $result
