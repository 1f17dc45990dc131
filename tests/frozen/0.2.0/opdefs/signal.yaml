ops:
  FftConvolve:
    group: signal
    summary: Convolves two arrays by their Fourier transforms.
    python: {name: fftconvolve, signature: "(in1, in2, mode)"}
    types:
      T: {one_of: [float32, float64, complex], promote: float64}
    inputs:
      in1: {type: T, shape: (*s)}
      in2: {type: T, shape: (*t)}
    attrs:
      mode: {type: string, one_of: [full, same, valid], default: full}
    outputs:
      y:
        type: numeric  # SciPy gives float64 where an input is empty
        shape: >-
          (0) if prod(s) * prod(t) == 0 else (*s) if mode == 'same'
          else (*(s + t - 1)) if mode == 'full' else (*(abs(s - t) + 1))
    kernel: scipy.signal:fftconvolve
    examples:
      - args: {in1: [1, 2], in2: [1, 1]}
        outputs: {y: [1, 3, 2]}

  Rfft:
    group: signal
    summary: Gives the Fourier transform of real values.
    python: {signature: "(a, n, axis, norm)"}
    types: {T: real}
    inputs:
      a: {type: T, shape: "(*before, m @ axis, *after)"}
    attrs:
      n: {type: int, optional: true, values: [n >= 1]}
      axis: {type: axis(a), default: -1}
      norm: {type: string, one_of: [backward, ortho, forward], optional: true}
    outputs:
      y: {type: complex_of(T), shape: "(*before, (n if given(n) else m) // 2 + 1, *after)"}
    kernel: numpy.fft:rfft
    examples:
      - args: {a: [1, 1]}
        outputs: {y: [2, 0]}

  GaussianFilter:
    group: signal
    summary: Blurs an array.
    python: {signature: "(input, sigma, order, mode)"}
    types: {T: real}
    inputs:
      input: {type: T}
    attrs:
      sigma:
        type: one_or_list(float)
        values: [nonnegative, len(sigma) == rank(input) if is_list(sigma)]
      order: {type: one_or_list(int), default: 0}
      mode: {type: string, default: reflect}
    outputs:
      output: {type: T, shape: shape(input)}
    kernel: scipy.ndimage:gaussian_filter
    examples:
      - args: {input: [[2.0, 2.0]], sigma: 1}
        outputs: {output: [[2, 2]]}
      - args: {input: [[2.0, 2.0]], sigma: [0, 1], order: [0, 1]}
        outputs: {output: [[0, 0]]}

  Label:
    group: signal
    summary: Numbers the connected regions of an array.
    python: {signature: "(input, structure)"}
    inputs:
      input: {type: any}
      structure: {type: any, optional: true}
    outputs:
      labels: {type: int32, shape: shape(input)}
      num_features: {type: int64, shape: (), python: {scalars: builtin}}
    kernel: scipy.ndimage:label
    examples:
      - args: {input: [true, false, true]}
        outputs: {labels: [1, 0, 2], num_features: 2}

  Ewma:
    group: signal
    summary: Gives a moving average that forgets exponentially.
    python: {signature: "(x, alpha)"}
    inputs:
      x: {type: real, shape: "(*batch, n)"}
    attrs:
      alpha: {type: float, default: 0.5, values: ["between(0, 1)"]}
    outputs:
      y: {type: float64, shape: "(*batch, n)"}
    kernel: newlib_kernels:ewma
    examples:
      - args: {x: [0, 4]}
        outputs: {y: [0, 2]}

  KahanCumsum:
    group: signal
    summary: Gives the running sum of all the values.
    inputs:
      x: {type: real}
    outputs:
      y: {type: float64, shape: (size(x))}
    kernel: newlib_kernels:kahan_cumsum
    examples:
      - args: {x: [1, 2]}
        outputs: {y: [1, 3]}
