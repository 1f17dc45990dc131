# What a graph network needs to pass messages along its edges.
ops:
  AggregateMessages:
    group: sparse
    summary: Adds up or averages the rows that a graph's edges carry to each node.
    description: |
      Edge `e` carries row `sources[e]` of `data`, times `weights[e]`, to row `targets[e]` of the
      output. The edges may come in any order. The rows that they carry are never held in memory
      together, in the gradient either.

      An edge may have a weight for each head, as in multi-head attention. Data of shape
      `(rows, heads, width)` then takes weights of shape `(n, heads)`.
    other_names: [dgl.ops.u_mul_e_sum, dgl.ops.copy_u_mean, dgl.ops.copy_e_sum]
    keywords: [message passing, graph convolution, propagate, gather and scatter]
    types:
      T: [float, complex]
      Ttargets: index
      Tnumtargets: index
      Tsources: index
    inputs:
      data:
        type: T
        shape: (rows, *shape(weights)[1:], *rest) if given(weights) else (rows, *rest)
        doc: A row for each node that sends or, without `sources`, for each edge.
      targets:
        type: Ttargets
        shape: (n)
        values: [index(num_targets)]
        doc: The node at which each edge ends.
      num_targets:
        type: Tnumtargets
        shape: ()
        values: [nonnegative]
        doc: How many nodes there are to end at.
      sources:
        type: Tsources
        shape: (n)
        optional: true
        values: [index(rows)]
        doc: The row that each edge carries. Without them, edge `e` carries row `e`.
      weights:
        type: T
        shape: (n, *heads)
        optional: true
        doc: The weight of each edge, or of each of its heads. Without them, each weighs 1.
    attrs:
      mode:
        type: string
        one_of: [sum, mean]
        default: sum
        doc: How to reduce what arrives at a node.
    requires:
      - rule: given(sources) or rows == n
        message: Without sources, the data needs a row for each edge.
      - rule: not given(weights) or (given(sources) and mode == 'sum')
        message: Weights need sources, and serve only a sum.
    outputs:
      output:
        type: T
        shape: (num_targets, *heads, *rest) if given(weights) else (num_targets, *rest)
        doc: One row per node; zeros where no edge ends.
    independent: [rest]
    gradient: opwright_kernels.segment.message_gradients:of_aggregate
    kernel: opwright_kernels.segment.messages:aggregate
    examples:
      - doc: Node 0 gets half of each other node, and node 2 gets all of node 0.
        args:
          data: [[1.0, 10.0], [2.0, 20.0], [4.0, 40.0]]
          targets: [0, 2, 0]
          num_targets: 3
          sources: [1, 0, 2]
          weights: [0.5, 1.0, 0.5]
        outputs:
          output: [[3, 30], [0, 0], [1, 10]]
      - doc: Two heads. The first takes only row 0, and the second half of each row.
        args:
          data: [[[1.0, 10.0], [2.0, 20.0]], [[3.0, 30.0], [4.0, 40.0]]]
          targets: [0, 0]
          num_targets: 1
          sources: [0, 1]
          weights: [[1.0, 0.5], [0.0, 0.5]]
        outputs:
          output: [[[1, 10], [3, 30]]]
      - doc: Each edge has a message of its own, and node 1 takes the mean of two.
        args:
          data: [2.0, 7.0, 4.0]
          targets: [1, 0, 1]
          num_targets: 2
          mode: mean
        outputs:
          output: [7, 3]

  PairedRowDot:
    group: sparse
    summary: Gives the dot product of each chosen pair of rows.
    description: |
      Entry `e` of the output is the sum of `a[a_indices[e]] * b[b_indices[e]]` along the last axis.
      In a graph, that scores each edge by its two ends. Any axes between the first and the last are
      heads, each with a product of its own. Nothing is conjugated, and the chosen rows are never held
      in memory together.
    other_names: [dgl.ops.u_dot_v]
    keywords: [edge scores, link prediction, dot-product attention]
    types:
      T: [float, complex]
      Ta: index
      Tb: index
    inputs:
      a:
        type: T
        shape: (a_rows, *heads, width)
        doc: The rows on one side.
      a_indices:
        type: Ta
        shape: (n)
        values: [index(a_rows)]
        doc: The row of `a` in each pair.
      b:
        type: T
        shape: (b_rows, *heads, width)
        doc: The rows on the other side.
      b_indices:
        type: Tb
        shape: (n)
        values: [index(b_rows)]
        doc: The row of `b` in each pair.
    attrs:
      widen:
        type: bool
        default: false
        doc: Whether the output is float64, or complex128 for complex rows.
    outputs:
      output:
        type: common_of(T, float64) if widen else T
        java: {type: T}
        shape: (n, *heads)
        doc: One product per pair and head.
    independent: [heads]
    gradient: opwright_kernels.segment.message_gradients:of_paired_dots
    kernel: opwright_kernels.segment.messages:paired_dots
    examples:
      - doc: Three pairs, of which two share a row of `a`.
        args:
          a: [[1.0, 2.0], [3.0, 4.0]]
          a_indices: [0, 0, 1]
          b: [[1.0, 0.0], [1.0, 10.0]]
          b_indices: [0, 1, 1]
        outputs:
          output: [1, 21, 43]

  SegmentExtreme:
    group: math
    summary: Gives the greatest or least value of each segment together with its position.
    description: |
      Each id labels one row of `data`, and each column is reduced on its own, in one pass. The first
      of equal values wins, and gets the whole gradient. A NaN never wins, and nor does `-inf` in a
      maximum or `inf` in a minimum, so those can mask a value. These are torch_scatter's rules; for
      NumPy's, use `SegmentReduce` and `SegmentArgMax`.
    other_names: [torch_scatter.scatter_max, torch_scatter.scatter_min]
    keywords: [max pooling with indices]
    types:
      T: real
      Tindices: index
      Tnumsegments: index
    inputs:
      data:
        type: T
        shape: (n, *rest)
        doc: The values.
      segment_ids:
        type: Tindices
        shape: (n)
        values: [index(num_segments)]
        doc: The segment of each row, in any order.
      num_segments:
        type: Tnumsegments
        shape: ()
        values: [nonnegative]
        doc: How many segments there are.
    attrs:
      mode:
        type: string
        one_of: [max, min]
        doc: Which extreme to find.
    outputs:
      values:
        type: T
        shape: (num_segments, *rest)
        doc: One row per segment; 0 where no value wins.
      positions:
        type: int64
        shape: (num_segments, *rest)
        doc: The row of `data` that each value came from; `n` where no value wins.
    independent: [rest]
    gradient: opwright_kernels.segment.message_gradients:of_extremes
    kernel: opwright_kernels.segment.messages:extremes
    examples:
      - doc: Segment 0 is rows 0 and 2, segment 1 is empty, and the two rows of segment 2 tie.
        args:
          data: [4.0, 7.0, 9.0, 7.0]
          segment_ids: [0, 2, 0, 2]
          num_segments: 3
          mode: max
        outputs:
          values: [9, 0, 7]
          positions: [2, 4, 1]
