# An opaque type. Java and C++ hold the tree by a handle, and rules read its shape and dtype.
ops:
  BuildKDTree:
    group: spatial
    summary: Arranges points so that the nearest one to a query is found quickly.
    inputs:
      points:
        type: float64
        shape: (n, d)
        doc: One point per row.
    attrs:
      leaf_size:
        type: int
        default: 16
        values: [leaf_size >= 1]
        doc: Up to this many points are searched one by one.
    requires: [n >= 1, d >= 1]
    outputs:
      tree:
        type: KDTree
        shape: (n, d)
        doc: Has its own copy of the points.
    kernel: my_ops_kernels:KDTree
    examples:
      - args: &corners {points: [[0, 0], [10, 0], [0, 10], [10, 10]], leaf_size: 1}
        outputs:
          tree: {op: Nearest, args: {queries: [[9, 9]]}, outputs: {indices: [3]}}

  Nearest:
    group: spatial
    summary: Finds the point of a tree that is nearest to each query.
    inputs:
      tree:
        type: KDTree
        shape: (_, d)
        doc: The points to choose from.
      queries:
        type: float64
        shape: (m, d)
        doc: One query per row.
    outputs:
      indices: {type: int64, shape: (m), doc: The row of each nearest point.}
      distances: {type: float64, shape: (m), doc: How far away it is.}
    kernel: my_ops_kernels:nearest
    examples:
      - args:
          tree: {op: BuildKDTree, args: *corners}
          queries: [[3, 4], [10, 1]]
        outputs: {indices: [0, 1], distances: [5, 1]}
