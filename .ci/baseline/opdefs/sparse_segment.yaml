ops:
  SparseSegment$Name:
    family:
      - Name: Sum
        mode: sum
        function: sum
        dtypes: real
        verb: Sums
        meaning: their sum. An integer sum that overflows wraps around
        result: [[12, 120], [0, 0], [2, 20]]
      - Name: Mean
        mode: mean
        function: mean
        dtypes: float
        verb: Averages
        meaning: their sum over their number
        result: [[3, 30], [0, 0], [2, 20]]
      - Name: SqrtN
        mode: sqrtn
        function: sqrt_n
        dtypes: float
        verb: Sums and scales
        meaning: their sum over the square root of their number
        result: [[6, 60], [0, 0], [2, 20]]
    group: sparse
    cpp:
      group: math
    summary: $verb chosen rows of a tensor, segment by segment.
    description: |
      Lookup `i` puts row `indices[i]` of `data` in segment `segment_ids[i]`. A row may be chosen any
      number of times, and counts each time. For the rows in segment `s`, row `s` of the output is
      $meaning. The chosen rows are never held in memory together.

      The last id sets the number of segments. To fix it, use `SparseSegment${Name}WithNumSegments`.
    other_names: [tf.sparse.segment_$function]
    types:
      T: $dtypes
      Tidx: index
      Tsegmentids: index
    inputs:
      data: &data
        type: T
        shape: (rows, *rest)
        doc: The rows to choose from, such as an embedding table.
      indices: &indices
        type: Tidx
        shape: (n)
        values: [index(rows)]
        doc: The row of each lookup.
      segment_ids:
        type: Tsegmentids
        shape: (n)
        values: [sorted, nonnegative]
        doc: The segment of each lookup.
    attrs: &attrs
      sparse_gradient: &sparse_gradient
        type: bool
        default: false
        doc: Whether the gradient of `data` lists only the chosen rows. The output is the same.
    outputs:
      output:
        type: T
        shape: (segments, *rest)
        doc: One row for each id from 0 to the last; zeros where a segment is empty.
    gradient:
      op: SparseSegment${Name}Grad
      function: opwright_kernels.segment.bag_gradients:lookups_$mode.of_forward
    combine:
      over: rows
      keep: [rest]
      by: opwright_kernels.segment.partials:lookups.$mode
    kernel: &kernel opwright_kernels.segment.reductions:by_$mode.sparse
    picture: {from: data, indices: indices, ids: segment_ids, to: output}
    examples:
      - doc: Segment 0 has four lookups, two of them of the same row. Segment 1 has none.
        args:
          data: [[1.0, 10.0], [2.0, 20.0], [8.0, 80.0]]
          indices: [0, 2, 0, 1, 1]
          segment_ids: [0, 0, 0, 0, 2]
        outputs:
          output: $result

  SparseSegment${Name}WithNumSegments:
    family:
      - Name: Sum
        mode: sum
        dtypes: real
        verb: Sums
        meaning: their sum. An integer sum that overflows wraps around
        result: [[12, 120], [2, 20], [0, 0]]
      - Name: Mean
        mode: mean
        dtypes: float
        verb: Averages
        meaning: their sum over their number
        result: [[3, 30], [2, 20], [0, 0]]
      - Name: SqrtN
        mode: sqrtn
        dtypes: float
        verb: Sums and scales
        meaning: their sum over the square root of their number
        result: [[6, 60], [2, 20], [0, 0]]
    group: sparse
    cpp:
      group: math
    summary: $verb chosen rows of a tensor into a fixed number of segments.
    description: |
      Lookup `i` puts row `indices[i]` of `data` in segment `segment_ids[i]`. A row may be chosen any
      number of times, and counts each time. For the rows in segment `s`, row `s` of the output is
      $meaning. The chosen rows are never held in memory together.

      Unlike `SparseSegment$Name`, this keeps empty segments at the end. `EmbeddingBag` takes offsets
      in place of ids, and weights.
    types:
      T: $dtypes
      Tidx: index
      Tnumsegments: index
      Tsegmentids: index
    inputs:
      data: *data
      indices: *indices
      segment_ids:
        type: Tsegmentids
        shape: (n)
        values: [sorted, index(num_segments)]
        doc: The segment of each lookup.
      num_segments:
        type: Tnumsegments
        shape: ()
        values: [nonnegative]
        doc: How many segments there are.
    attrs: *attrs
    outputs:
      output:
        type: T
        shape: (num_segments, *rest)
        doc: One row per segment; zeros where a segment is empty.
    gradient:
      op: SparseSegment${Name}Grad
      function: opwright_kernels.segment.bag_gradients:lookups_$mode.of_forward
    combine:
      over: rows
      keep: [rest]
      by: opwright_kernels.segment.partials:lookups.$mode
    kernel: *kernel
    picture: {from: data, indices: indices, ids: segment_ids, to: output}
    examples:
      - doc: Segment 0 has four lookups, two of them of the same row. Segment 2 has none.
        args:
          data: [[1.0, 10.0], [2.0, 20.0], [8.0, 80.0]]
          indices: [0, 2, 0, 1, 1]
          segment_ids: [0, 0, 0, 0, 1]
          num_segments: 3
        outputs:
          output: $result

  SparseSegment${Name}Grad:
    family:
      - Name: Sum
        mode: sum
        share: row `segment_ids[i]` of `grad`
        result: [[8], [0], [17], [8]]
      - Name: Mean
        mode: mean
        share: row `segment_ids[i]` of `grad`, over the number of lookups in that segment,
        result: [[2], [0], [5], [2]]
      - Name: SqrtN
        mode: sqrtn
        share: row `segment_ids[i]` of `grad`, over the square root of the number of lookups in that segment,
        result: [[4], [0], [9], [4]]
    group: sparse
    java:
      name: SparseSegment${Name}GradV1
    cpp:
      group: math
    summary: Gives the gradient of `SparseSegment$Name` with respect to all of its data.
    description: |
      Lookup `i` adds $share to row `indices[i]` of the output.

      For a large table, `SparseSegment${Name}GradV2` is far cheaper: it leaves out the rows that
      were not looked up.
    types: &gradient_types
      T: float
      Tidx: index
      Tsegmentids: index
    inputs:
      grad: &grad
        type: T
        shape: (segments, *rest)
        doc: The gradient with respect to the output of `SparseSegment$Name`.
      indices:
        type: Tidx
        shape: (n)
        values: [index(output_dim0)]
        doc: The row of each lookup.
      segment_ids: &gradient_ids
        type: Tsegmentids
        shape: (n)
        values: [index(segments)]
        doc: The segment of each lookup. They may come in any order.
      output_dim0: &rows
        type: int32
        shape: ()
        values: [nonnegative]
        doc: How many rows the data has.
    outputs:
      output:
        type: T
        shape: (output_dim0, *rest)
        doc: The gradient with respect to the data; zeros for a row that was not looked up.
    gradient: opwright_kernels.segment.bag_gradients:lookups_$mode.of_dense_gradient
    independent: [rest]
    kernel: opwright_kernels.segment.reductions:by_$mode.dense_gradient
    picture: {from: grad, indices: segment_ids, ids: indices, to: output}
    examples:
      - doc: Row 2 is looked up twice by segment 0 and once by segment 1. Row 1 is never looked up.
        args:
          grad: [[8.0], [1.0]]
          indices: [2, 0, 2, 3, 2]
          segment_ids: [0, 0, 0, 0, 1]
          output_dim0: 4
        outputs:
          output: $result

  SparseSegment${Name}GradV2:
    family:
      - Name: Sum
        mode: sum
        share: row `segment_ids[i]` of `grad`
        result: [[8], [17], [8]]
      - Name: Mean
        mode: mean
        share: row `segment_ids[i]` of `grad`, over the number of lookups in that segment,
        result: [[2], [5], [2]]
      - Name: SqrtN
        mode: sqrtn
        share: row `segment_ids[i]` of `grad`, over the square root of the number of lookups in that segment,
        result: [[4], [9], [4]]
    group: sparse
    java:
      name: SparseSegment${Name}Grad
    cpp:
      group: math
    summary: Gives the gradient of `SparseSegment$Name` with respect to the rows that it chose.
    description: |
      Lookup `i` adds $share to the gradient of row `indices[i]` of the data.

      Only the rows that were looked up are returned, so the cost does not grow with the table. Each
      comes once, so `table[sorted_unique_indices] -= rate * output` is a step of gradient descent.
    types: *gradient_types
    inputs:
      grad: *grad
      indices:
        type: Tidx
        shape: (n)
        values: [index(dense_output_dim0)]
        doc: The row of each lookup.
      segment_ids: *gradient_ids
      dense_output_dim0: *rows
    outputs:
      output:
        type: T
        shape: (used, *rest)
        doc: The gradient of each row in `sorted_unique_indices`.
      sorted_unique_indices:
        type: Tidx
        shape: (used)
        doc: The rows that were looked up, ascending and without repeats.
    gradient: opwright_kernels.segment.bag_gradients:lookups_$mode.of_sparse_gradient
    kernel: opwright_kernels.segment.reductions:by_$mode.sparse_gradient
    picture: {from: grad, indices: segment_ids, ids: indices, to: output, labels: sorted_unique_indices}
    examples:
      - doc: Three rows of a thousand are looked up; row 70 twice by segment 0 and once by segment 1.
        args:
          grad: [[8.0], [1.0]]
          indices: [70, 5, 70, 999, 70]
          segment_ids: [0, 0, 0, 0, 1]
          dense_output_dim0: 1000
        outputs:
          output: $result
          sorted_unique_indices: [5, 70, 999]

  EmbeddingBag:
    group: sparse
    summary: Looks up bags of rows in a table, and reduces each bag to one row.
    description: |
      Bag `b` holds the rows `data[indices[offsets[b]:offsets[b + 1]]]`, each times its weight. A row
      may be chosen any number of times. The chosen rows are never held in memory together.

      - `sum` adds them.
      - `mean` divides that by the sum of the weights.
      - `sqrtn` divides it by the square root of the sum of the weights' squares.
      - `max` and `min` give the extreme of each column, which is NaN if any value is. They take no
        weights.

      A lookup may have a weight for each head, as in multi-head attention. A table of shape
      `(rows, heads, width)` then takes weights of shape `(n, heads)`, and each head is a bag of its
      own.
    other_names:
      - torch.nn.functional.embedding_bag
      - tf.nn.embedding_lookup_sparse
      - torch.nn.EmbeddingBag
    keywords: [embedding lookup, pooling, gather and sum, multi-head aggregation]
    types:
      T: float
      Tidx: index
      Toffsets: index
    inputs:
      data:
        type: T
        shape: (rows, *shape(weights)[1:], *rest) if given(weights) else (rows, *rest)
        doc: The rows to choose from, such as an embedding table.
      indices: *indices
      offsets:
        type: Toffsets
        shape: (bounds)
        values: [offsets(n)]
        doc: >-
          Where each bag starts in `indices`, and then where the last one ends. PyTorch's offsets
          leave the end out by default: append `len(indices)` to them.
      weights:
        type: T
        shape: (n, *heads)
        optional: true
        doc: The weight of each lookup, or of each of its heads. Without them, each weighs 1.
    attrs:
      mode:
        type: string
        one_of: [sum, mean, sqrtn, max, min]
        doc: How to reduce a bag.
      sparse_gradient: *sparse_gradient
      padding_index:
        type: int
        optional: true
        values: [0 <= padding_index < rows]
        doc: >-
          A row whose lookups are left out, with their weights. They do not count towards a mean,
          and the row gets no gradient.
      scale_gradient_by_frequency:
        type: bool
        default: false
        doc: Whether each row's gradient is divided by the number of times that it is looked up.
      tie_gradient:
        type: string
        one_of: [shared, first]
        default: shared
        doc: >-
          Whether lookups that tie for an extreme share its gradient equally, or the first gets it
          all, as in PyTorch.
    requires:
      - rule: bounds >= 1
        message: The offsets end at the number of indices, so append that.
      - rule: mode in ('sum', 'mean', 'sqrtn') or not given(weights)
        message: A maximum or a minimum takes no weights.
    outputs:
      output:
        type: T
        shape: (bounds - 1, *heads, *rest) if given(weights) else (bounds - 1, *rest)
        doc: One row per bag; zeros where a bag is empty or its divisor is zero.
    gradient:
      function: opwright_kernels.segment.bag_gradients:of_embedding_bag
      exact: not scale_gradient_by_frequency
    combine:
      over: rows
      keep: [rest]
      by: opwright_kernels.segment.partials:embedding_bag
    kernel: opwright_kernels.segment.bags:embedding_bag
    picture: {from: data, indices: indices, offsets: offsets, to: output}
    examples:
      - doc: The bags hold rows 0 and 2, nothing, and row 1.
        args:
          data: [[1.0, 10.0], [2.0, 20.0], [5.0, 50.0]]
          indices: [0, 2, 1]
          offsets: [0, 2, 2, 3]
          mode: sum
        outputs:
          output: [[6, 60], [0, 0], [2, 20]]
      - doc: A weighted mean, in which row 0 counts three times as much as row 2.
        args:
          data: [[1.0, 10.0], [2.0, 20.0], [5.0, 50.0]]
          indices: [0, 2]
          offsets: [0, 2]
          mode: mean
          weights: [3.0, 1.0]
        outputs:
          output: [[2, 20]]
      - doc: Row 0 pads two bags to the same length, and takes no part.
        args:
          data: [[0.0, 0.0], [2.0, 50.0], [5.0, 20.0]]
          indices: [1, 2, 0, 2, 0, 0]
          offsets: [0, 3, 6]
          mode: min
          padding_index: 0
        outputs:
          output: [[2, 20], [5, 20]]
      - doc: One bag with two heads. The first takes only row 0, and the second half of each row.
        args:
          data: [[[1.0, 10.0], [2.0, 20.0]], [[3.0, 30.0], [4.0, 40.0]]]
          indices: [0, 1]
          offsets: [0, 2]
          mode: sum
          weights: [[1.0, 0.5], [0.0, 0.5]]
        outputs:
          output: [[[1, 10], [3, 30]]]

  EmbeddingBagGrad:
    group: sparse
    summary: Gives the gradient of `EmbeddingBag` with respect to its table, for bags without weights.
    description: |
      Each lookup adds its bag's row of `grad` to the row of the table that it chose. For `mean` that
      row is first divided by the size of the bag, and for `sqrtn` by the root of the size.
    types:
      T: float
      Tidx: index
      Toffsets: index
      Trows: index
    inputs:
      grad:
        type: T
        shape: (bags, *rest)
        doc: The gradient of each bag.
      indices: *indices
      offsets:
        type: Toffsets
        shape: (bags + 1)
        values: [offsets(n)]
        doc: Where each bag starts in `indices`, and then where the last one ends.
      rows:
        type: Trows
        shape: ()
        values: [nonnegative]
        doc: How many rows the table has.
    attrs:
      mode:
        type: string
        one_of: [sum, mean, sqrtn]
        doc: How each bag was reduced.
    outputs:
      output:
        type: T
        shape: (rows, *rest)
        doc: One row per row of the table; zeros where it was not looked up.
    independent: [rest]
    gradient: opwright_kernels.segment.bag_gradients:of_table_gradient
    kernel: opwright_kernels.segment.bags:table_gradient
    examples:
      - doc: Row 0 is one of two lookups in the first bag, and all of the second bag.
        args:
          grad: [[2.0, 20.0], [5.0, 50.0]]
          indices: [0, 2, 0]
          offsets: [0, 2, 3]
          rows: 3
          mode: mean
        outputs:
          output: [[6, 60], [0, 0], [1, 10]]
