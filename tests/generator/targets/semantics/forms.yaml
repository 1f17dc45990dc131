# Added to the newlib fixture: the forms of arguments that a real library seldom has.
ops:
  Echo:
    summary: Says what its kernel got.
    attrs:
      free: {type: value}
      a: {type: one_or_list(string)}
      b: {type: axes(x), default: 0, nullable: true}
      c: {type: value, default: [[1], [], [2.5, true, "a b"]], nullable: true}
      d: {type: one_or_list(float), default: [1], nullable: true}
      e: {type: tensor, default: [7], nullable: true}
    inputs:
      x: {type: int64, default: [[1]]}
    outputs:
      text: {type: string, shape: ()}
    kernel: forms_kernels:echo
    examples:
      - args: {free: 1, a: s}
        outputs: {text: "1 's' (0,) ((1,), (), (2.5, True, 'a b')) (1.0,) [7]"}
      - args: {free: [[1]], a: [s], b: null, c: null, d: null, e: null}
        outputs: {text: "((1,),) ('s',) None None None None"}
      - args: {free: [], a: [s, t], b: [], c: -inf, d: 2}
        outputs: {text: "() ('s', 't') () -inf 2.0 [7]"}

  Five:
    summary: Has too many attrs for an overload of each choice.
    attrs:
      a: {type: one_or_list(int)}
      b: {type: one_or_list(float)}
      c: {type: one_or_list(bool)}
      d: {type: one_or_list(float)}
      e: {type: one_or_list(int)}
    outputs:
      text: {type: string, shape: ()}
    kernel: forms_kernels:echo
    examples:
      - args: {a: [1], b: 2, c: true, d: 4, e: [5]}
        outputs: {text: "(1,) 2.0 True 4.0 (5,)"}

  Rows:
    summary: Gives the rows of an array, if they are asked for.
    types: {T: numeric}
    inputs:
      x: {type: T, default: [1, 2], shape: "(n, *rest)"}
    attrs:
      mode: {type: string, default: rows}
    outputs:
      whole: {type: T, shape: shape(x)}
      rows: {type: list(float_of(T)), length: n, shape: (*rest), present_if: 'mode == "rows"'}
    kernel: forms_kernels:rows
    examples:
      - outputs: {whole: [1, 2], rows: [1, 2]}
      - args: {x: {op: Abs, args: {x: [-0.5]}}, mode: none}
        outputs: {whole: [0.5]}

  Scale:
    summary: Multiplies by a scalar, which is weak in Python.
    types: {T: float, U: float}
    inputs:
      x: {type: T}
      by: {type: U, weak: true}
    outputs:
      y: {type: "common_of(T, U)"}
    kernel: numpy:multiply
    examples:
      - args: {x: {data: [1], dtype: float32}, by: 0.5}
        outputs: {y: {data: [0.5], dtype: float32}}

  Halvings:
    summary: Gives the numbers down from one, each half of the last.
    inputs:
      x: {type: int32, shape: ()}
    outputs:
      parts: {type: list(int32), length: levels, shape: ()}
      count: {type: int64, shape: ()}
    kernel: forms_kernels:halvings
    examples:
      - args: {x: 5}
        outputs: {parts: [5, 2, 1], count: 3}
      - args: {x: 0}
        outputs: {parts: [], count: 0}
