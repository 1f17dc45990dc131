ops:
  # A list of inputs. `_size` may differ from item to item.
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
        doc: Tensors whose other sizes match.
    attrs:
      axis: &axis {type: int, default: 0, doc: Counts from the end if it is negative.}
    requires:
      - rule: N >= 1
        message: There is nothing to join.
    outputs:
      joined:
        type: T
        shape: (*before, sum(_size), *after)
        doc: The parts, one after another.
    kernel: my_ops_kernels:concat
    examples:
      - args: {parts: [[[1], [2]], [[3, 4], [5, 6]]], axis: 1}
        outputs: {joined: [[1, 3, 4], [2, 5, 6]]}
      - args: {parts: [[to, be], [or]]}
        outputs: {joined: [to, be, or]}

  # A list of outputs, whose length is an attr.
  Split:
    group: array
    summary: Cuts a tensor into equal parts along an axis.
    types:
      T: any
    inputs:
      x:
        type: T
        shape: (*before, n @ axis, *after)
        doc: The tensor to cut.
    attrs:
      count:
        type: int
        values: [count >= 1, n % count == 0]
        doc: How many parts to make.
      axis: *axis
    outputs:
      parts:
        type: list(T)
        length: count
        shape: (*before, n // count, *after)
        doc: The parts, in order.
    kernel: my_ops_kernels:split
    examples:
      - args: {x: [[1, 2, 3, 4], [5, 6, 7, 8]], count: 2, axis: -1}
        outputs: {parts: [[[1, 2], [5, 6]], [[3, 4], [7, 8]]]}
