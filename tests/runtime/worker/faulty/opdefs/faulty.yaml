ops:
  Misbehave:
    summary: Does what `how` says, and then returns its input if it still can.
    types:
      T: [any, quantized]
    inputs:
      x: {type: T, shape: (*s)}
    attrs:
      how: {type: string}
      path: {type: string, default: ""}
    outputs:
      y: {type: T, shape: (*s)}
    kernel: faulty_kernels:misbehave

  Inspect:
    summary: Reports on the worker's process.
    outputs:
      pid: {type: int64, shape: ()}
      threads: {type: string, shape: ()}
      resident_bytes: {type: int64, shape: ()}
    kernel: faulty_kernels:inspect

  Increment:
    summary: Adds one in place.
    inputs:
      counter: {type: int32, reference: true}
    outputs:
      result: {type: int32}
    kernel: faulty_kernels:increment

  Unwritten:
    summary: Has no kernel.
    outputs:
      y: {type: int32}

  NewBag:
    summary: Makes an opaque value that is a Python list.
    outputs:
      bag: {type: Bag}
    kernel: builtins:list

  Wrap:
    summary: Makes an opaque value that holds its input, and no copy.
    inputs:
      x: {type: int32}
    outputs:
      bag: {type: Bag}
    kernel: faulty_kernels:wrap

  Unwrap:
    summary: Gives what was wrapped.
    inputs:
      bag: {type: Bag}
    outputs:
      x: {type: int32}
    kernel: faulty_kernels:unwrap
