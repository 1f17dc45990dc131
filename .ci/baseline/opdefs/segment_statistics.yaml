# A group-by. The first ops take ids, and each has a twin at the end that takes offsets.
ops:
  SegmentReduce:
    group: math
    summary: Reduces the slices of a tensor that share an id, as a group-by does.
    description: |
      Each id labels one slice of `data` along `axis`, and the slices with the same id are a segment.
      The ids may come in any order. Slice `s` of the output reduces segment `s`, element by element.
      The dtypes are NumPy's.

      | `mode` | Gives | Dtype, for integers and bools | Of no values |
      |---|---|---|---|
      | `sum`, `prod` | The sum, the product | 64 bits, beyond which it wraps around | 0, 1 |
      | `mean`, `median` | The mean, the middle value | float64 | Undefined |
      | `var`, `std` | The variance, its square root | float64 | Undefined |
      | `min`, `max` | The least value, the greatest | The data's | Undefined |
      | `first`, `last` | The value that comes first, or last | The data's | Undefined |
      | `count` | How many values there are | int64, for any data | 0 |
      | `any`, `all` | Whether any value is not zero, or all are not | bool, for any data | false, true |

      What is undefined is 0, as graph networks expect. With `skip_nan` it is NaN, as in pandas, if the
      output can hold one. Without `skip_nan`, a NaN is a value like any other, and spreads.

      `var` is the sum of the squared deviations from the mean, over the number of values less `ddof`;
      it is NaN where that divisor is not positive. Complex numbers have a real variance and no median,
      and are ordered by their real parts, then by their imaginary parts.
    other_names:
      - pandas.DataFrame.groupby
      - flox.groupby_reduce
      - numpy_groupies.aggregate
      - torch_scatter.scatter
      - tf.math.unsorted_segment_mean
      - torch.scatter_reduce
      - torch.index_reduce
      - DataFrameGroupBy.sum
      - DataFrameGroupBy.prod
      - DataFrameGroupBy.mean
      - DataFrameGroupBy.median
      - DataFrameGroupBy.min
      - DataFrameGroupBy.max
      - DataFrameGroupBy.first
      - DataFrameGroupBy.last
      - DataFrameGroupBy.count
      - DataFrameGroupBy.size
      - DataFrameGroupBy.any
      - DataFrameGroupBy.all
      - DataFrameGroupBy.var
      - DataFrameGroupBy.std
      - DataFrameGroupBy.transform
      - torch_scatter.segment_coo
      - torch_scatter.scatter_add
      - torch_scatter.scatter_sum
      - torch_scatter.scatter_mean
      - torch_scatter.scatter_std
      - jax.ops.segment_max
      - jax.ops.segment_min
      - jraph.segment_mean
      - jraph.segment_variance
    keywords:
      - group by
      - average per group
      - mean per group
      - median per group
      - count per group
      - variance per group
      - standard deviation
      - aggregate
    types:
      T: [bool, numeric]
      Tindices: index
      Tnumsegments: index
      Tfill: [bool, numeric]
    inputs:
      data: &labelled_data
        type: T
        shape: (*before, n @ axis, *after) if along_axis else (*before, n @ axis, *more, *after)
        doc: The values.
      segment_ids: &segment_ids
        type: Tindices
        shape: (*before, n @ axis, *after) if along_axis else (n, *more)
        values: [below(num_segments)]
        doc: |
          The segment of each slice, in any order. A negative id leaves its slice out. Ids with
          several axes label as many axes of `data`, from `axis` on.
      num_segments: &num_segments
        type: Tnumsegments
        shape: ()
        values: [nonnegative]
        optional: true
        doc: How many segments there are. By default, the largest id plus one.
      fill_value: &fill_value
        type: Tfill
        shape: ()
        optional: true
        doc: The result where there are no values, in place of the usual one. The output's dtype must hold it.
    attrs:
      mode: &mode
        type: string
        one_of: [sum, mean, min, max, prod, var, std, count, first, last, median, any, all]
        doc: How to reduce a segment.
      axis: &axis
        type: int
        default: 0
        doc: The axis that the segments lie along. A negative one counts from the end.
      skip_nan: &skip_nan
        type: bool
        default: false
        doc: Whether to leave NaNs out.
      ddof: &ddof
        type: int
        default: 0
        values: [ddof >= 0]
        doc: What `var` and `std` take off the number of values; 1 for a sample's variance.
      dtype: &dtype
        type: dtype
        one_of: [bool, numeric]
        optional: true
        doc: |
          The output's dtype, in place of NumPy's. A sum or a product overflows in it, as NumPy's does.
          Any other result that it cannot hold is refused. A mean in an integer dtype is rounded towards zero.
      along_axis: &along_axis
        type: bool
        default: false
        doc: |
          Whether each value has an id of its own, as in `numpy.put_along_axis` and `torch.scatter`. The
          ids then have the shape of `data`, and values meet only those in line with them along `axis`.
    outputs:
      output:
        type: &reduced_dtype >-
          dtype if given(dtype) else int64 if mode == 'count' else bool if mode in ('any', 'all')
          else sum_of(T) if mode in ('sum', 'prod') else real_of(float_of(T)) if mode in ('var', 'std')
          else float_of(T) if mode in ('mean', 'median') else T
        java: {type: T}
        shape: &per_segment (*before, num_segments, *after) if given(num_segments) else (*before, segments, *after)
        doc: One slice per segment.
    gradient: opwright_kernels.segment.group_gradients:of_reduce
    combine:
      over: n
      keep: [before, after]
      by: opwright_kernels.segment.group_partials:reduce
    kernel: opwright_kernels.segment.statistics:reduce_by_ids
    picture: &picture {from: data, ids: segment_ids, to: output}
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
      - doc: The median of each segment. Of an even number of values, it is halfway between the middle two.
        args:
          data: [7.0, 1.0, 100.0, 2.0, 5.0]
          segment_ids: [0, 0, 0, 1, 1]
          mode: median
        outputs:
          output: [7, 3.5]
      - doc: A mean of integers is a float, and the value whose id is -1 is left out.
        args:
          data: [1, 2, 50]
          segment_ids: [0, 0, -1]
          mode: mean
        outputs:
          output: [1.5]
      - doc: A map of regions labels both axes.
        args:
          data: [[1.0, 2.0], [3.0, 4.0]]
          segment_ids: [[0, 0], [0, 1]]
          mode: sum
        outputs:
          output: [6, 4]
      - doc: With `along_axis`, the same ids group each column in a way of its own.
        args:
          data: [[1.0, 2.0], [3.0, 4.0]]
          segment_ids: [[0, 0], [0, 1]]
          mode: sum
          along_axis: true
        outputs:
          output: [[4, 2], [0, 4]]

  SegmentQuantile:
    group: math
    summary: Gives quantiles of the slices that share an id.
    description: |
      The segments are those of `SegmentReduce`. The quantile `q` of `k` values is the one at place
      `q * (k - 1)` when they are sorted, and `method` says what to do between two places.

      A NaN among the values makes the result NaN, unless `skip_nan` is set. A quantile of no values
      is 0, or NaN with `skip_nan` if the output can hold one.
    other_names: [DataFrameGroupBy.quantile]
    keywords: [percentile per group, quartiles]
    types:
      T: real
      Tindices: index
      Tnumsegments: index
      Tfill: [bool, numeric]
    inputs: &by_ids_with_fill
      data: *labelled_data
      segment_ids: *segment_ids
      num_segments: *num_segments
      fill_value: *fill_value
    attrs:
      q: &q
        type: one_or_list(float)
        values: ["between(0, 1)"]
        doc: The quantile, or a list of them, which gives the output one more axis in front.
      method: &method
        type: string
        one_of: [linear, lower, higher, nearest, midpoint]
        default: linear
        doc: As in `numpy.quantile`. Those that choose one of the values keep its dtype.
      axis: *axis
      skip_nan: *skip_nan
      along_axis: *along_axis
    outputs:
      output:
        type: &quantile_dtype float_of(T) if method in ('linear', 'midpoint') else T
        java: {type: T}
        shape: >-
          (len(q), *before, num_segments, *after) if is_list(q) and given(num_segments)
          else (len(q), *before, segments, *after) if is_list(q)
          else (*before, num_segments, *after) if given(num_segments)
          else (*before, segments, *after)
        doc: One slice per segment, for each quantile.
    gradient: opwright_kernels.segment.group_gradients:of_quantile
    independent: &lanes [before, after]
    kernel: opwright_kernels.segment.statistics:quantile.by_ids
    picture: *picture
    examples:
      - doc: The lower quartile of segment 0 lies between its two least values.
        args:
          data: [8.0, 1.0, 5.0, 2.0]
          segment_ids: [0, 0, 1, 0]
          q: 0.25
        outputs:
          output: [1.5, 5]
      - doc: Several quantiles at once.
        args:
          data: [8.0, 1.0, 5.0, 2.0]
          segment_ids: [0, 0, 1, 0]
          q: [0.5, 1.0]
        outputs:
          output: [[2, 5], [8, 5]]

  SegmentCumulative:
    group: math
    summary: Gives running sums, products or extremes within each segment.
    description: |
      The segments are those of `SegmentReduce`, and so are the dtypes. Each value becomes the sum,
      product, minimum or maximum of its segment so far, itself included.

      A NaN makes the rest of its segment NaN, unless `skip_nan` is set. Where a value is left out, by
      that or by a negative id, the output is NaN, as in pandas, or 0 if it cannot hold one.
    other_names:
      - DataFrameGroupBy.cumsum
      - flox.groupby_scan
      - DataFrameGroupBy.cumprod
      - DataFrameGroupBy.cummax
      - DataFrameGroupBy.cummin
    keywords: [cumsum, cumprod, cummax, cummin, running total per group, segmented scan]
    types:
      T: [bool, numeric]
      Tindices: index
      Tnumsegments: index
      Tfill: [bool, numeric]
    inputs: *by_ids_with_fill
    attrs:
      mode: &running_mode
        type: string
        one_of: [sum, prod, min, max]
        default: sum
        doc: What to keep track of.
      axis: *axis
      skip_nan: *skip_nan
      dtype: &running_dtype
        type: dtype
        one_of: [bool, numeric]
        optional: true
        doc: |
          The output's dtype, in place of NumPy's. A sum or a product overflows in it, as NumPy's does.
          A minimum or a maximum that it cannot hold is refused.
      along_axis: *along_axis
    outputs:
      output:
        type: &cumulated_dtype dtype if given(dtype) else sum_of(T) if mode in ('sum', 'prod') else T
        java: {type: T}
        shape: &per_value (*before, n, *after) if along_axis else (*before, n, *more, *after)
        doc: The result so far, at each value.
    gradient: opwright_kernels.segment.group_gradients:of_cumulative
    independent: *lanes
    kernel: opwright_kernels.segment.statistics:cumulative.by_ids
    picture: *picture
    examples:
      - doc: Two running sums.
        args:
          data: [1.0, 10.0, 2.0, 20.0, 3.0]
          segment_ids: [0, 1, 0, 1, 0]
        outputs:
          output: [1, 10, 3, 30, 6]

  SegmentSoftmax:
    group: math
    summary: Turns scores into weights that sum to 1 within each segment.
    description: |
      The segments are those of `SegmentReduce`. Each value becomes its exponential, over the sum of
      the exponentials in its segment and column. This is how graph attention weighs the edges that
      enter a node.

      Large values do not overflow. A value that is left out or is `-inf` gets no weight, and a segment
      with no other is zeros. A segment that holds NaN or `inf` is NaN throughout that column.
    other_names: [torch_scatter.scatter_softmax, jraph.segment_softmax]
    keywords: [softmax per group, edge softmax, attention weights]
    types: &float_types
      T: float
      Tindices: index
      Tnumsegments: index
    inputs: &by_ids
      data: *labelled_data
      segment_ids: *segment_ids
      num_segments: *num_segments
    attrs: &id_attrs
      axis: *axis
      skip_nan: *skip_nan
      along_axis: *along_axis
    outputs:
      output:
        type: T
        shape: *per_value
        doc: The weight of each value.
    gradient: opwright_kernels.segment.group_gradients:of_softmax
    independent: *lanes
    kernel: opwright_kernels.segment.exponentials:softmax.by_ids
    picture: *picture
    examples:
      - doc: Equal scores share their segment equally, however large they are.
        args:
          data: [1000.0, 1.0, 1000.0, 2.0]
          segment_ids: [0, 1, 0, 1]
        outputs:
          output: [0.5, 0.268941, 0.5, 0.731059]

  SegmentSoftmaxGrad:
    group: math
    summary: Gives the gradient of `SegmentSoftmax` with respect to its scores, for segments of rows.
    description: |
      Each value is `softmax * (grad - mean)`, where `mean` is that of `grad` in the value's segment
      and column, weighted by `softmax`. It is computed in float64, and rounded once.
    types:
      T: float
      Tindices: index
    inputs:
      softmax:
        type: T
        shape: (n, *rest)
        doc: The weights that the softmax gave.
      grad:
        type: T
        shape: (n, *rest)
        doc: The gradient of each weight.
      segment_ids:
        type: Tindices
        shape: (n)
        doc: The segment of each row, in any order. A row whose id is negative gets zeros.
    outputs:
      output:
        type: T
        shape: (n, *rest)
        doc: The gradient of each score.
    gradient: opwright_kernels.segment.group_gradients:of_softmax_gradient
    independent: [rest]
    kernel: opwright_kernels.segment.exponentials:softmax_gradient
    examples:
      - doc: The only weight of segment 1 cannot move.
        args:
          softmax: [0.75, 1.0, 0.25]
          grad: [4.0, 9.0, 8.0]
          segment_ids: [0, 1, 0]
        outputs:
          output: [-0.75, 0, 0.75]

  SegmentLogSoftmax:
    group: math
    summary: Turns scores into the logarithms of weights that sum to 1 within each segment.
    description: |
      This is the logarithm of `SegmentSoftmax`, but it stays finite where a weight is too small for
      the dtype. A value that is left out gives `-inf`.
    other_names: [torch_scatter.scatter_log_softmax]
    keywords: [log-probabilities per group]
    types: *float_types
    inputs: *by_ids
    attrs: *id_attrs
    outputs:
      output:
        type: T
        shape: *per_value
        doc: The logarithm of each value's weight.
    gradient: opwright_kernels.segment.group_gradients:of_log_softmax
    independent: *lanes
    kernel: opwright_kernels.segment.exponentials:log_softmax.by_ids
    picture: *picture
    examples:
      - doc: The third weight would round to zero.
        args:
          data: [1000.0, 1.0, 0.0, 1.0]
          segment_ids: [0, 1, 0, 1]
        outputs:
          output: [0, -0.693147, -1000, -0.693147]

  SegmentLogSumExp:
    group: math
    summary: Gives the logarithm of the sum of the exponentials in each segment.
    description: |
      The segments are those of `SegmentReduce`. This adds probabilities that are held as logarithms,
      with no overflow for large values and no underflow for small ones. A NaN among the values makes
      the result NaN, unless `skip_nan` is set.
    other_names: [torch_scatter.scatter_logsumexp]
    keywords: [log-sum-exp per group]
    types: *float_types
    inputs: *by_ids
    attrs: *id_attrs
    outputs:
      output:
        type: T
        shape: *per_segment
        doc: One slice per segment; `-inf` where there are no values.
    gradient: opwright_kernels.segment.group_gradients:of_log_sum_exp
    combine:
      over: n
      keep: [before, after]
      by: opwright_kernels.segment.group_partials:log_sum_exp
    kernel: opwright_kernels.segment.exponentials:log_sum_exp.by_ids
    picture: *picture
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
    summary: Finds the position of the $noun of each segment.
    description: |
      The segments are those of `SegmentReduce`. Of equal values the first wins. As in NumPy, a NaN
      beats every number unless `skip_nan` is set, and complex numbers are ordered by their real parts,
      then by their imaginary parts.

      A position is one along `axis`. Where the ids label several axes, it counts through those in
      row-major order.
    other_names: [DataFrameGroupBy.idx$mode, torch_scatter.scatter_$mode]
    keywords: [position of the extreme per group]
    types:
      T: [bool, numeric]
      Tindices: index
      Tnumsegments: index
    inputs: *by_ids
    attrs: *id_attrs
    outputs:
      output:
        type: int64
        shape: *per_segment
        doc: One slice of positions per segment; -1 where there are no values.
    combine:
      over: n
      keep: [before, after]
      by: opwright_kernels.segment.group_partials:arg_$mode
    kernel: opwright_kernels.segment.statistics:arg_$mode.by_ids
    picture: *picture
    examples:
      - doc: Segment 0 is rows 0 and 2, segment 1 is empty, and the two rows of segment 2 tie.
        args:
          data: [4, 7, 9, 7]
          segment_ids: [0, 2, 0, 2]
        outputs:
          output: $result

  SegmentReduceByOffsets:
    group: math
    summary: Reduces the runs of slices that lie between offsets.
    description: This is `SegmentReduce` for segments that lie one after the other, as in a ragged array.
    other_names: [torch.segment_reduce, torch_scatter.segment_csr, numpy.add.reduceat]
    keywords: [ragged, row splits, indptr]
    types: &any_types_with_offsets
      T: [bool, numeric]
      Toffsets: index
      Tfill: [bool, numeric]
    inputs: &by_offsets_with_fill
      data: &runs
        type: T
        shape: (*before, n @ axis, *after)
        doc: The values.
      offsets: &offsets
        type: Toffsets
        shape: (bounds)
        values: [offsets(n)]
        doc: Where each segment starts along `axis`, and then where the last one ends.
      fill_value: *fill_value
    attrs:
      mode: *mode
      axis: *axis
      skip_nan: *skip_nan
      ddof: *ddof
      dtype: *dtype
    outputs:
      output:
        type: *reduced_dtype
        java: {type: T}
        shape: &per_run (*before, bounds - 1, *after)
        doc: One slice per segment.
    gradient: opwright_kernels.segment.group_gradients:of_reduce
    combine:
      over: n
      keep: [before, after]
      by: opwright_kernels.segment.group_partials:reduce
    kernel: opwright_kernels.segment.statistics:reduce.by_offsets
    examples:
      - doc: Runs of three values, of none, and of one.
        args:
          data: [1.0, 2.0, 6.0, 5.0]
          offsets: [0, 3, 3, 4]
          mode: mean
        outputs:
          output: [3, 0, 5]

  SegmentQuantileByOffsets:
    group: math
    summary: Gives quantiles of the runs of slices that lie between offsets.
    description: This is `SegmentQuantile` for segments that lie one after the other.
    types:
      T: real
      Toffsets: index
      Tfill: [bool, numeric]
    inputs: *by_offsets_with_fill
    attrs:
      q: *q
      method: *method
      axis: *axis
      skip_nan: *skip_nan
    outputs:
      output:
        type: *quantile_dtype
        java: {type: T}
        shape: (len(q), *before, bounds - 1, *after) if is_list(q) else (*before, bounds - 1, *after)
        doc: One slice per segment, for each quantile.
    gradient: opwright_kernels.segment.group_gradients:of_quantile
    independent: *lanes
    kernel: opwright_kernels.segment.statistics:quantile.by_offsets
    examples:
      - doc: The lower quartiles of two runs.
        args:
          data: [8.0, 1.0, 2.0, 5.0]
          offsets: [0, 3, 4]
          q: 0.25
        outputs:
          output: [1.5, 5]

  SegmentCumulativeByOffsets:
    group: math
    summary: Gives running sums, products or extremes that start again at each offset.
    description: This is `SegmentCumulative` for segments that lie one after the other.
    types: *any_types_with_offsets
    inputs: *by_offsets_with_fill
    attrs:
      mode: *running_mode
      axis: *axis
      skip_nan: *skip_nan
      dtype: *running_dtype
    outputs:
      output:
        type: *cumulated_dtype
        java: {type: T}
        shape: &like_runs (*before, n, *after)
        doc: The result so far, at each value.
    gradient: opwright_kernels.segment.group_gradients:of_cumulative
    independent: *lanes
    kernel: opwright_kernels.segment.statistics:cumulative.by_offsets
    examples:
      - doc: The greatest value so far, in each of two runs.
        args:
          data: [1.0, 7.0, 2.0, 3.0, 5.0]
          offsets: [0, 3, 5]
          mode: max
        outputs:
          output: [1, 7, 7, 3, 5]

  Segment${Name}ByOffsets:
    family:
      - {Name: Softmax, name: softmax, what: weights, result: [0.5, 0.5, 1]}
      - {Name: LogSoftmax, name: log_softmax, what: logarithms of weights, result: [-0.693147, -0.693147, 0]}
    group: math
    summary: Turns scores into $what that sum to 1 between each two offsets.
    description: This is `Segment$Name` for segments that lie one after the other.
    types: &float_types_with_offsets
      T: float
      Toffsets: index
    inputs: &by_offsets
      data: *runs
      offsets: *offsets
    attrs: &offset_attrs
      axis: *axis
      skip_nan: *skip_nan
    outputs:
      output:
        type: T
        shape: *like_runs
        doc: The $what.
    gradient: opwright_kernels.segment.group_gradients:of_${name}
    independent: *lanes
    kernel: opwright_kernels.segment.exponentials:$name.by_offsets
    examples:
      - doc: A run of two equal scores, and a run of one.
        args:
          data: [3.0, 3.0, 8.0]
          offsets: [0, 2, 3]
        outputs:
          output: $result

  SegmentLogSumExpByOffsets:
    group: math
    summary: Gives the logarithm of the sum of the exponentials between each two offsets.
    description: This is `SegmentLogSumExp` for segments that lie one after the other.
    types: *float_types_with_offsets
    inputs: *by_offsets
    attrs: *offset_attrs
    outputs:
      output:
        type: T
        shape: *per_run
        doc: One slice per segment; `-inf` where there are no values.
    gradient: opwright_kernels.segment.group_gradients:of_log_sum_exp
    combine:
      over: n
      keep: [before, after]
      by: opwright_kernels.segment.group_partials:log_sum_exp
    kernel: opwright_kernels.segment.exponentials:log_sum_exp.by_offsets
    examples:
      - doc: Two equal values give that value plus the logarithm of 2.
        args:
          data: [1000.0, 1000.0, 5.0]
          offsets: [0, 2, 3]
        outputs:
          output: [1000.693147, 5]

  SegmentArg${Name}ByOffsets:
    family:
      - {Name: Max, mode: max, noun: maximum, result: [1, -1, 2]}
      - {Name: Min, mode: min, noun: minimum, result: [0, -1, 3]}
    group: math
    summary: Finds the position of the $noun between each two offsets.
    description: |
      This is `SegmentArg$Name` for segments that lie one after the other. A position counts from the
      start of the axis, not of the segment.
    types:
      T: [bool, numeric]
      Toffsets: index
    inputs: *by_offsets
    attrs: *offset_attrs
    outputs:
      output:
        type: int64
        shape: *per_run
        doc: One slice of positions per segment; -1 where there are no values.
    combine:
      over: n
      keep: [before, after]
      by: opwright_kernels.segment.group_partials:arg_$mode
    kernel: opwright_kernels.segment.statistics:arg_$mode.by_offsets
    examples:
      - doc: Two runs of two values, with an empty one between them.
        args:
          data: [4, 7, 9, 7]
          offsets: [0, 2, 2, 4]
        outputs:
          output: $result
