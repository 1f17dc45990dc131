name: my-ops
description: A tour of the spec language.
runtime: bundled
java_package: com.example.myops
opaque_types:
  KDTree:
    class: my_ops_kernels:KDTree
    doc: Points, arranged for finding the nearest one.
