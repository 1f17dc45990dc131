# Each row of a family makes one op, and `<<` brings in the keys of an earlier entry.
ops:
  $function: &unary
    family:
      - {function: acos, noun: inverse cosine, x: [1, 0], y: [0, 1.570796]}
      - {function: acosh, noun: inverse hyperbolic cosine, x: [1, 2], y: [0, 1.316958]}
      - {function: asin, noun: inverse sine, x: [0, 1], y: [0, 1.570796]}
      - {function: asinh, noun: inverse hyperbolic sine, x: [0, 1], y: [0, 0.881374]}
      - {function: atan, noun: inverse tangent, x: [0, 1], y: [0, 0.785398]}
      - {function: atanh, noun: inverse hyperbolic tangent, x: [0, 0.5], y: [0, 0.549306]}
      - {function: cos, noun: cosine, x: [0, 1], y: [1, 0.540302]}
      - {function: cosh, noun: hyperbolic cosine, x: [0, 1], y: [1, 1.543081]}
      - {function: exp, noun: exponential, x: [0, 1], y: [1, 2.718282]}
      - {function: expm1, noun: value of `exp(x) - 1`, x: [1e-20, 1], y: [1e-20, 1.718282]}
      - {function: log, noun: natural logarithm, x: [1, 2], y: [0, 0.693147]}
      - {function: log1p, noun: value of `log(1 + x)`, x: [1e-20, 1], y: [1e-20, 0.693147]}
      - {function: log2, noun: logarithm to base 2, x: [1, 8], y: [0, 3]}
      - {function: log10, noun: logarithm to base 10, x: [1, 1000], y: [0, 3]}
      - {function: sin, noun: sine, x: [0, 1], y: [0, 0.841471]}
      - {function: sinh, noun: hyperbolic sine, x: [0, 1], y: [0, 1.175201]}
      - {function: sqrt, noun: square root, x: [4, 9], y: [2, 3]}
      - {function: tan, noun: tangent, x: [0, 1], y: [0, 1.557408]}
      - {function: tanh, noun: hyperbolic tangent, x: [0, 1], y: [0, 0.761594]}
    group: elementwise
    summary: Gives the $noun at each position.
    python: {signature: "(x, /)"}
    elementwise: true
    types:
      T: {one_of: [float, complex], promote: true}
    inputs:
      x: {type: T}
    outputs:
      y: {type: T}
    kernel: numpy:$function
    examples:
      - args: {x: $x}
        outputs: {y: $y}

  $exact:
    <<: *unary
    family:
      - {exact: ceil, does: Rounds each value up, T: [bool, real], x: [-1.5, 0.2], y: [-1, 1]}
      - {exact: floor, does: Rounds each value down, T: [bool, real], x: [-1.5, 0.2], y: [-2, 0]}
      - {exact: trunc, does: Rounds each value toward 0, T: [bool, real], x: [-1.5], y: [-1]}
      - {exact: round, does: Rounds each value with ties to even, T: numeric, x: [2.5], y: [2]}
      - {exact: positive, does: Copies each value, T: numeric, x: [-1, 2], y: [-1, 2]}
      - {exact: negative, does: Negates each value, T: numeric, x: [-1, 2], y: [1, -2]}
      - {exact: sign, does: Scales nonzeros to magnitude 1, T: numeric, x: [-5, 0], y: [-1, 0]}
      - {exact: square, does: Multiplies each value by itself, T: numeric, x: [-3], y: [9]}
      - {exact: reciprocal, does: Divides 1 by each value, T: numeric, x: [4.0], y: [0.25]}
      - {exact: conj, does: Negates each imaginary part, T: numeric, x: [1+2j], y: [1-2j]}
      - {exact: bitwise_invert, does: Flips every bit, T: [bool, integer], x: [0, 5], y: [-1, -6]}
    summary: $does.
    types: {T: $T}
    kernel: numpy:$exact

  $part:
    <<: *unary
    family:
      - {part: abs, noun: magnitude, view: false, x: [3+4j], y: [5]}
      - {part: real, noun: real part, view: true, x: [3+4j], y: [3]}
      - {part: imag, noun: imaginary part, view: true, x: [3+4j], y: [4]}
    types: {T: [bool, numeric]}
    outputs:
      y: {type: real_of(T), view: $view}
    kernel: numpy:$part

  $test:
    <<: *unary
    family:
      - {test: isfinite, is: is finite, T: numeric, x: [1, inf], y: [true, false]}
      - {test: isinf, is: is infinite, T: numeric, x: [1, -inf], y: [false, true]}
      - {test: isnan, is: is a NaN, T: numeric, x: [1, nan], y: [false, true]}
      - {test: signbit, is: has its sign bit set, T: real, x: [0.0, -0.0], y: [false, true]}
      - {test: logical_not, is: is false, T: numeric, x: [true, false], y: [false, true]}
    summary: Tells whether each value $is.
    types: {T: [bool, $T]}
    outputs:
      y: {type: bool}
    kernel: numpy:$test

  $operator: &binary
    family:
      - {operator: add, noun: sum, T: [bool, numeric], y: [9, -1]}
      - {operator: subtract, noun: difference, T: numeric, y: [5, -5]}
      - {operator: multiply, noun: product, T: [bool, numeric], y: [14, -6]}
      - {operator: floor_divide, noun: rounded-down quotient, T: real, y: [3, -2]}
      - {operator: remainder, noun: remainder with the sign of `x2`, T: real, y: [1, 1]}
      - {operator: pow, noun: power `x1 ** x2`, T: numeric, y: [49, 9]}
      - {operator: maximum, noun: larger value, T: [bool, numeric], y: [7, 2]}
      - {operator: minimum, noun: smaller value, T: [bool, numeric], y: [2, -3]}
      - {operator: atan2, noun: angle with tangent `x1 / x2`, T: float, y: [1.292497, -0.982794]}
      - {operator: copysign, noun: magnitude of `x1` with the sign of `x2`, T: float, y: [7, 3]}
      - {operator: hypot, noun: length of the hypotenuse, T: float, y: [7.28011, 3.605551]}
      - {operator: logaddexp, noun: log of `exp(x1) + exp(x2)`, T: float, y: [7.006715, 2.006715]}
      - {operator: nextafter, noun: neighbour of `x1` on the side of `x2`, T: float, y: [7, -3]}
      - {operator: bitwise_and, noun: bits that are set in both, T: [bool, integer], y: [2, 0]}
      - {operator: bitwise_or, noun: bits that are set in either, T: [bool, integer], y: [7, -1]}
      - {operator: bitwise_xor, noun: bits that differ, T: [bool, integer], y: [5, -1]}
      - {operator: bitwise_left_shift, noun: value of `x1 << x2`, T: integer, y: [28, -12]}
      - {operator: bitwise_right_shift, noun: value of `x1 >> x2`, T: integer, y: [1, -1]}
    group: elementwise
    summary: Gives the $noun at each position of two arrays.
    python: {signature: "(x1, x2, /)"}
    elementwise: true
    types:
      T: {one_of: $T, promote: true}
    inputs:
      x1: {type: T}
      x2: {type: T}
    outputs:
      y: {type: T}
    kernel: numpy:$operator
    examples:
      - args: {x1: [7, -3], x2: 2}
        outputs: {y: $y}

  $division:
    <<: *binary
    family:
      - {division: divide, noun: quotient, y: [3.5, -1.5]}
    types:
      T: {one_of: [float, complex], promote: float64}
    kernel: numpy:$division

  # These are not promoted: NumPy compares int64 with uint64, and int8 with 1000, exactly.
  $comparison: &comparison
    <<: *binary
    family:
      - {comparison: equal, holds: "`x1 == x2`", y: [false, true, false]}
      - {comparison: not_equal, holds: "`x1 != x2`", y: [true, false, true]}
      - {comparison: less, holds: "`x1 < x2`", y: [true, false, false]}
      - {comparison: less_equal, holds: "`x1 <= x2`", y: [true, true, false]}
      - {comparison: greater, holds: "`x1 > x2`", y: [false, false, true]}
      - {comparison: greater_equal, holds: "`x1 >= x2`", y: [false, true, true]}
    summary: Tells at each position whether $holds.
    types: {T1: [bool, numeric], T2: [bool, numeric]}
    inputs:
      x1: {type: T1, weak: true}
      x2: {type: T2, weak: true}
    outputs:
      y: {type: bool}
    kernel: numpy:$comparison
    examples:
      - args: {x1: [1, 2, 3], x2: 2}
        outputs: {y: $y}

  logical_$connective:
    <<: *comparison
    family:
      - {connective: and, holds: both values are true, y: [false, false, true]}
      - {connective: or, holds: either value is true, y: [false, true, true]}
      - {connective: xor, holds: just one value is true, y: [false, true, false]}
    kernel: numpy:logical_$connective
    examples:
      - args: {x1: [false, true, true], x2: [false, false, true]}
        outputs: {y: $y}

  clip:
    group: elementwise
    summary: Moves each value that lies outside a range to its nearer end.
    description: As in NumPy, a bound of a wider dtype widens the result.
    python: {signature: "(x, /, min, max)"}
    elementwise: true
    types:
      T: {one_of: [bool, integer, float16, float32, float64], promote: true}
    inputs:
      x: {type: T}
      min: {type: T, weak: true, optional: true, doc: The lower end.}
      max: {type: T, weak: true, optional: true, doc: The upper end.}
    outputs:
      y: {type: T}
    kernel: numpy:clip(x, min, max)
    examples:
      - args: {x: [1, 5, 9], min: 2, max: 6}
        outputs: {y: [2, 5, 6]}
      - args: {x: {data: [1, 9], dtype: int8}, max: 6}
        outputs: {y: {data: [1, 6], dtype: int8}}

  where:
    group: elementwise
    summary: Takes each value from `x1` where the condition is true, and otherwise from `x2`.
    python: {signature: "(condition, x1, x2, /)", scalars: array}
    elementwise: true
    types:
      T: {one_of: [bool, numeric], promote: true}
    inputs:
      condition: {type: bool}
      x1: {type: T}
      x2: {type: T}
    outputs:
      y: {type: T}
    kernel: numpy:where
    examples:
      - args: {condition: [true, false], x1: [1, 2], x2: 0}
        outputs: {y: [1, 0]}
