ops:
  Segment$Name:
    family:
      - Name: Sum
        mode: sum
        noun: sum
        dtypes: numeric
        java: SegmentSumV1
        empty: 0
        notes: An integer sum that overflows wraps around.
        result: [[4, 10], [0, 0], [5, 6]]
      - Name: Mean
        mode: mean
        noun: mean
        dtypes: numeric
        java: SegmentMean
        empty: 0
        notes: The mean of integers never overflows, and is rounded towards zero.
        result: [[2, 5], [0, 0], [5, 6]]
      - Name: Prod
        mode: prod
        noun: product
        dtypes: numeric
        java: SegmentProdV1
        empty: 1
        notes: An integer product that overflows wraps around.
        result: [[3, 16], [1, 1], [5, 6]]
      - Name: Max
        mode: max
        noun: maximum
        dtypes: real
        java: SegmentMaxV1
        empty: 0
        notes: A NaN among the values makes the maximum NaN.
        result: [[3, 8], [0, 0], [5, 6]]
      - Name: Min
        mode: min
        noun: minimum
        dtypes: real
        java: SegmentMinV1
        empty: 0
        notes: A NaN among the values makes the minimum NaN.
        result: [[1, 2], [0, 0], [5, 6]]
    group: math
    java:
      name: $java
    summary: Gives the $noun of each run of rows that share a sorted id.
    description: |
      A segment is the rows of `data` that have the same id. Row `s` of the output is the $noun of
      segment `s`, column by column. $notes

      The last id sets the number of segments. For ids in any order, or a fixed number of segments,
      use `SegmentReduce`.
    other_names: [tf.math.segment_$mode]
    keywords: [$noun per sorted group, runs]
    types:
      T: $dtypes
      Tindices: index
    inputs:
      data:
        type: T
        shape: (n, *rest)
        doc: The rows to reduce.
      segment_ids:
        type: Tindices
        shape: (n)
        values: [sorted, nonnegative]
        doc: The segment of each row.
    outputs:
      output:
        type: T
        shape: (segments, *rest)
        doc: One row for each id from 0 to the last. An id that no row has gives $empty.
    gradient: opwright_kernels.segment.gradients:of_$mode
    combine:
      over: n
      keep: [rest]
      by: opwright_kernels.segment.group_partials:by_last_id.$mode
    kernel: opwright_kernels.segment.reductions:by_$mode.sorted
    picture: {from: data, ids: segment_ids, to: output}
    examples:
      - doc: The first two rows are segment 0, and segment 1 is empty.
        args:
          data: [[1, 8], [3, 2], [5, 6]]
          segment_ids: [0, 0, 2]
        outputs:
          output: $result

  Segment${Name}V2:
    family:
      - Name: Sum
        mode: sum
        noun: sum
        dtypes: numeric
        empty: 0
        notes: An integer sum that overflows wraps around.
        result: [7, 5, 0]
      - Name: Prod
        mode: prod
        noun: product
        dtypes: numeric
        empty: 1
        notes: An integer product that overflows wraps around.
        result: [12, 5, 1]
      - Name: Max
        mode: max
        noun: maximum
        dtypes: real
        empty: the lowest finite value of the dtype
        notes: A NaN among the values makes the maximum NaN.
        result: [4, 5, -2147483648]
      - Name: Min
        mode: min
        noun: minimum
        dtypes: real
        empty: the highest finite value of the dtype
        notes: A NaN among the values makes the minimum NaN.
        result: [3, 5, 2147483647]
    group: math
    java:
      name: Segment$Name
    summary: Gives the $noun of each of a fixed number of sorted segments.
    description: |
      A segment is the rows of `data` that have the same id. Row `s` of the output is the $noun of
      segment `s`, column by column. $notes

      Unlike `Segment$Name`, the output's shape does not depend on the ids.
    types:
      T: $dtypes
      Tindices: index
      Tnumsegments: index
    inputs:
      data:
        type: T
        shape: (n, *rest)
        doc: The rows to reduce.
      segment_ids:
        type: Tindices
        shape: (n)
        values: [sorted, nonnegative]
        doc: The segment of each row. A row whose id is `num_segments` or more is left out.
      num_segments:
        type: Tnumsegments
        shape: ()
        values: [nonnegative]
        doc: How many segments there are.
    outputs:
      output:
        type: T
        shape: (num_segments, *rest)
        doc: One row per segment. An empty segment gives $empty.
    gradient: opwright_kernels.segment.gradients:of_$mode
    combine:
      over: n
      keep: [rest]
      by: opwright_kernels.segment.group_partials:counted.$mode
    kernel: opwright_kernels.segment.reductions:by_$mode.sorted_with_count
    picture: {from: data, ids: segment_ids, to: output}
    examples:
      - doc: Segment 2 is empty, and the last value is left out.
        types:
          T: int32
        args:
          data: [3, 4, 5, 6]
          segment_ids: [0, 0, 1, 3]
          num_segments: 3
        outputs:
          output: $result

  UnsortedSegment$Name:
    family:
      - Name: Sum
        mode: sum
        noun: sum
        dtypes: numeric
        ids: [int16, int32, int64]
        empty: 0
        notes: An integer sum that overflows wraps around.
        result: [4, 0, 9]
        others:
          - tf.math.unsorted_segment_sum
          - jax.ops.segment_sum
          - jax.Array.at.add
          - numpy.add.at
          - torch.Tensor.index_add_
      - Name: Prod
        mode: prod
        noun: product
        dtypes: numeric
        ids: index
        empty: 1
        notes: An integer product that overflows wraps around.
        result: [4, 1, 18]
        others: [tf.math.unsorted_segment_prod, jax.ops.segment_prod]
      - Name: Max
        mode: max
        noun: maximum
        dtypes: real
        ids: index
        empty: the lowest finite value of the dtype
        notes: A NaN among the values makes the maximum NaN.
        result: [4, -2147483648, 6]
        others: [tf.math.unsorted_segment_max, numpy.maximum.at]
      - Name: Min
        mode: min
        noun: minimum
        dtypes: real
        ids: index
        empty: the highest finite value of the dtype
        notes: A NaN among the values makes the minimum NaN.
        result: [4, 2147483647, 3]
        others: [tf.math.unsorted_segment_min, numpy.minimum.at]
    group: math
    summary: Gives the $noun of each segment, for ids in any order.
    description: |
      Each id labels the slice of `data` at the same position: a row if the ids are a vector, or a
      single value if they have the shape of `data`. Row `s` of the output is the $noun of the
      slices that are labelled `s`, element by element. $notes
    other_names: $others
    keywords: [$noun per group, scatter]
    types:
      T: $dtypes
      Tindices: $ids
      Tnumsegments: index
    inputs:
      data:
        type: T
        shape: (*labelled, *rest)
        doc: The slices to reduce.
      segment_ids:
        type: Tindices
        shape: (*labelled)
        values: [below(num_segments)]
        doc: The segment of each slice. A slice whose id is negative is left out.
      num_segments:
        type: Tnumsegments
        shape: ()
        values: [nonnegative]
        doc: How many segments there are.
    outputs:
      output:
        type: T
        shape: (num_segments, *rest)
        doc: One row per segment. An empty segment gives $empty.
    gradient: opwright_kernels.segment.gradients:of_$mode
    combine:
      over: labelled
      keep: [rest]
      by: opwright_kernels.segment.group_partials:counted.$mode
    kernel: opwright_kernels.segment.reductions:by_$mode.unsorted
    picture: {from: data, ids: segment_ids, to: output}
    examples:
      - doc: Segment 1 is empty, and the value whose id is -1 is left out.
        types:
          T: int32
        args:
          data: [3, 4, 5, 6]
          segment_ids: [2, 0, -1, 2]
          num_segments: 3
        outputs:
          output: $result
