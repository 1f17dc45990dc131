ops:
  $transform:
    family:
      - transform: fft
        does: Gives the discrete Fourier transform
        T: [bool, numeric]
        type: complex_of(T)
        size: &whole n if given(n) else m
        example: &forward {args: {x: [1, 2, 3, 4]}, outputs: {y: [10, -2+2j, -2, -2-2j]}}
      - transform: ifft
        does: Undoes `fft`
        T: [bool, numeric]
        type: complex_of(T)
        size: *whole
        example: &backward {args: {x: [10, -2+2j, -2, -2-2j]}, outputs: {y: [1, 2, 3, 4]}}
      - transform: rfft
        does: Gives the nonnegative frequencies of the Fourier transform of real values
        T: [bool, real]
        type: complex_of(T)
        size: &half (n if given(n) else m) // 2 + 1
        example: &real_forward {args: {x: [1, 2, 3, 4]}, outputs: {y: [10, -2+2j, -2]}}
      - transform: irfft
        does: Undoes `rfft`
        T: &complex {one_of: complex, promote: complex128}
        type: real_of(T)
        size: &mirrored n if given(n) else 2 * (m - 1)
        example: &real_backward {args: {x: [10, -2+2j, -2]}, outputs: {y: [1, 2, 3, 4]}}
      - transform: hfft
        does: Gives the real Fourier transform of a Hermitian signal, from its first half
        T: *complex
        type: real_of(T)
        size: *mirrored
        example: {args: {x: [1, 2j, 3]}, outputs: {y: [4, 2, 4, -6]}}
      - transform: ihfft
        does: Undoes `hfft`
        T: [bool, real]
        type: complex_of(T)
        size: *half
        example: {args: {x: [4, 2, 4, -6]}, outputs: {y: [1, 2j, 3]}}
    group: fft
    summary: $does along an axis.
    python: {top: false, signature: "(x, /, *, n, axis, norm)"}
    types: {T: $T}
    inputs:
      x: {type: T, shape: "(*before, m @ axis, *after)"}
    attrs:
      n:
        type: int
        optional: true
        values: [n >= 1]
        doc: The length of the whole signal. `x` is cut, or padded with zeros, to suit it.
      axis: {type: axis(x), default: -1}
      norm: &norm
        type: string
        one_of: [backward, ortho, forward]
        default: backward
        doc: The direction that divides by the length. With `ortho` both divide by its root.
    requires: [m >= 1]
    outputs:
      y: {type: $type, shape: "(*before, $size, *after)"}
    kernel: numpy.fft:$transform
    examples: [$example]

  ${transform}n: &several
    family:
      - transform: fft
        does: Gives the discrete Fourier transform
        # `max(s, -s * sizes)` is `s`, with the size of `x` for each -1.
        signal: &signal >-
          replaced(shape(x), axes,
          max(s, -s * (picked(shape(x), axes) if given(axes) else shape(x)[-len(s):])))
          if given(s) else shape(x)
        example: *forward
      - {transform: ifft, does: Undoes `fftn`, signal: *signal, example: *backward}
    group: fft
    summary: $does along several axes.
    python: {top: false, signature: "(x, /, *, s, axes, norm)"}
    types: {T: *complex}
    inputs:
      x: {type: T}
    attrs:
      s:
        type: list(int)
        optional: true
        values: [at_least(-1)]
        doc: The length of the whole signal along each of `axes`. -1 stands for that of `x`.
      axes: {type: axes(x), optional: true, doc: By default it is all of them.}
      norm: *norm
    outputs:
      y: {type: T, shape: $signal}
    kernel: numpy.fft:${transform}n
    examples: [$example]

  ${real}n:
    <<: *several
    family:
      - real: rfft
        does: Gives the Fourier transform of real values
        signal: *signal
        last: &last axes[-1] if given(axes) else -1
        example: *real_forward
    description: The last of `axes` keeps only its nonnegative frequencies.
    types: {T: [bool, real]}
    outputs:
      y: {type: complex_of(T), shape: "replaced($signal, $last, ($signal)[$last] // 2 + 1)"}
    kernel: numpy.fft:rfftn

  ${inverse}n:
    <<: *several
    family:
      - inverse: irfft
        does: Undoes `rfftn`
        signal: *signal
        last: *last
        example: *real_backward
    requires: ["shape(x)[$last] >= 1"]
    outputs:
      y:
        type: real_of(T)
        shape: >-
          (*($signal)) if given(s) else replaced(shape(x), $last, 2 * (shape(x)[$last] - 1))
    kernel: numpy.fft:irfftn

  ${transform}freq:
    family:
      - {transform: fft, size: n, y: [0, 0.25, -0.5, -0.25]}
      - {transform: rfft, size: n // 2 + 1, y: [0, 0.25, 0.5]}
    group: fft
    summary: Gives the frequency that each value of `$transform` stands for.
    python: {top: false, signature: "(n, /, *, d, dtype, device)"}
    attrs:
      n: {type: int, values: [n >= 1], doc: The length of the signal.}
      d: {type: float, default: 1.0, doc: The distance between its samples.}
      dtype: {type: dtype, one_of: float, optional: true}
      device: {type: string, one_of: [cpu], optional: true}
    outputs:
      y: {type: dtype if given(dtype) else float64, shape: ($size)}
    kernel: arrays_kernels:${transform}freq
    examples:
      - args: {n: 4}
        outputs: {y: $y}
      - args: {n: 4, dtype: float32}
        outputs: {y: {data: $y, dtype: float32}}

  ${transform}shift:
    family:
      - {transform: fft, to: the middle, x: [0, 1, -1], y: [-1, 0, 1]}
      - {transform: ifft, to: the start again, x: [-1, 0, 1], y: [0, 1, -1]}
    group: fft
    summary: Rolls a spectrum so that frequency 0 is at $to.
    python: {top: false, signature: "(x, /, *, axes)"}
    types: {T: [bool, numeric]}
    inputs:
      x: {type: T}
    attrs:
      axes: {type: axes(x), optional: true, doc: By default it is all of them.}
    outputs:
      y: {type: T, shape: shape(x)}
    kernel: numpy.fft:${transform}shift
    examples:
      - args: {x: $x}
        outputs: {y: $y}
