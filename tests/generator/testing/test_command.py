"""`opwright test`, as an author runs it."""

import importlib.util
import os
import re
import shutil
import subprocess
import sys
import textwrap

import pytest

from opwright_codegen.cli import main
from support import ROOT, WINDOWS, copy_fixture, opwright, require, require_tool, write_project

PYTHON = "targets: [python]"


def failures(done):
    """The text of each failure, by its op."""
    blocks = re.findall(r"^\S+:\d+:\d+: (\w+) failed: (.*\n(?:(?:  .*)?\n)*)", done.stdout, re.M)
    return dict(blocks)


def paste(folder, failure, last_line="{}"):
    *lines, call = textwrap.dedent(failure.partition("To see it, run:\n")[2]).splitlines()
    return subprocess.run(
        [sys.executable, "-c", "\n".join([*lines, last_line.format(call)])],
        cwd=folder,
        env=os.environ | {"PYTHONPATH": "generated/python"},
        capture_output=True,
        text=True,
        check=False,
    )


def need(library):
    require(importlib.util.find_spec(library), f"{library} is not installed")


def without(folder, *libraries):
    """The environment of a machine that lacks these."""
    (folder / "hide").mkdir()
    text = f"import sys\nsys.modules.update(dict.fromkeys({libraries}))"
    (folder / "hide/sitecustomize.py").write_text(text)
    return {"PYTHONPATH": str(folder / "hide")}


def vector_ops(*names, keys=""):
    return f"""
        ops:
          $Name:
            family: [{", ".join(f"{{Name: {x.title()}, f: {x}}}" for x in names)}]
            summary: S.
            inputs: {{x: {{type: float64, shape: (n)}}}}
            outputs: {{y: {{type: float64, shape: (n)}}}}
            kernel: demo_kernels:$f
            {keys}
    """


def test_planted_bugs_are_found_and_shrunk(tmp_path):
    folder = copy_fixture("planted", tmp_path)
    done = opwright("test", cwd=folder, env=without(tmp_path, "torch", "jax"))
    found = failures(done)
    assert (done.returncode, done.stderr, len(found)) == (1, "", 8)
    assert "opdefs/planted.yaml:5:9: ShapeLong failed: Drawn arguments" in done.stdout
    assert "x = np.array([0.0, 0.0, 0.0, 0.0], np.float64)" in found["ShapeLong"]
    assert "at planted_kernels.py:" in found["Empty"]
    assert "before [1.0]\n    after  [0.0]" in found["Mutates"]
    assert "layout matters" in found["Strided"]
    assert "must be float32" in paste(folder, found["Float32"]).stderr
    assert "numpy [-1.0]\n    numba [1.0]" in found["DisagreeOnNegative"]
    assert paste(folder, found["DisagreeOnNegative"], "print({})").stdout == "[1.]\n"
    assert "Gradients: 1 skipped (neither PyTorch nor JAX is installed)" in done.stdout
    assert not (folder / ".hypothesis").exists()


@pytest.mark.slow
@pytest.mark.parametrize(("library", "other"), [("torch", "jax"), ("jax", "torch")])
def test_a_wrong_gradient_is_found_through_either_library(tmp_path, library, other):
    need(library)
    folder = copy_fixture("planted", tmp_path)
    done = opwright("test", "--op", "wrong_gradient", cwd=folder, env=without(tmp_path, other))
    failure = failures(done)["WrongGradient"]
    assert "the op's gradient  [-84.0]\n    finite differences [-2.0]" in failure
    assert f"import {library}" in failure
    assert "-84." in paste(folder, failure, "print({})").stdout


SUBTLE = {
    "Buffer": "a later call overwrites",
    "Contiguous": "a strided view refuses",
    "Counts": "does not repeat",
    "DisagreeAfterABlock": "backends disagree",
    "DisagreeAtOne": "backends disagree",
    "DisagreeOnTies": "backends disagree",
    "DisagreeByRefusing": "numba refuses",
    "DisagreeOnFractions": "backends disagree",
    "DisagreeOnZero": "backends disagree",
    "DisagreeSlightly": "backends disagree",
    "Fortran": "Fortran order",
    "GradientAtZero": "although the op is smooth",
    "GradientMisnamed": "has no gradient with respect to a",
    "GradientMissing": "cannot load subtle_kernels:nowhere",
    "GradientOfNegatives": "with respect to a",
    "GradientOfSecond": "with respect to b",
    "GradientSlightly": "the gradient is wrong",
    "GradientTransposed": "the gradient is wrong",
    "GradientUnconjugated": "np.complex128",
    "GradientWithoutAttr": "twice=True",
    "InPlace": "Inputs are read-only",
    "OneColumn": "has shape ()",
    "PadAbsent": "AttributeError",
    "PadLastChoice": 'mode="l"',
    "PadNegativeAxis": "axis=-1",
    "RankThree": "must be shape(x)",
    "ReadTable": "table = subtle.core.make_table(",
    "RepeatedIds": "ids = np.array([0, 0]",
    "ShapesMissing": "cannot load subtle_kernels:nowhere",
    "ShapesWrong": "must have",
    "ThirdItem": "third_item(parts=parts)",
    "Uint16": "must be uint16",
    "Unset": "does not repeat",
}


@pytest.mark.slow
def test_subtler_bugs_are_found(tmp_path):
    need("torch")
    found = failures(opwright("test", cwd=copy_fixture("subtle", tmp_path)))
    assert found.keys() == SUBTLE.keys()
    assert {name: text for name, text in found.items() if SUBTLE[name] not in text} == {}


@pytest.mark.slow
def test_sound_kernels_raise_no_alarm(tmp_path):
    need("torch")
    done = opwright("test", cwd=copy_fixture("sound", tmp_path))
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert re.findall(r"note: (\w+) refuses nearly everything", done.stdout) == ["Picky"]
    assert "x must add up to 1234" in done.stdout
    assert "multiplying" not in done.stdout


@pytest.mark.slow
def test_the_example_project_passes(tmp_path):
    ignore = shutil.ignore_patterns("generated")
    folder = shutil.copytree(ROOT / "examples/my-ops", tmp_path / "my-ops", ignore=ignore)
    done = opwright("test", "--language", "python", "--seed", 1, cwd=folder)
    assert "Drawn arguments: 9 passed\n" in done.stdout
    assert "note" not in done.stdout


FATAL = """
    import faulthandler, os, time

    def crashes(x):
        return faulthandler._sigsegv() if len(x) > 1 else x

    def exits(x):
        os._exit(0)

    def hangs(x):
        while len(x) == 2:
            time.sleep(1)
        return x

    def works(x):
        return x
"""


@pytest.mark.slow
def test_a_crash_or_a_hang_is_reported_and_the_other_ops_run(tmp_path):
    spec = vector_ops("crashes", "exits", "hangs", "works", keys="examples: [{args: {x: [1]}}]")
    done = opwright(
        "test", "--timeout", 5, cwd=write_project(tmp_path, spec, FATAL, settings=PYTHON)
    )
    found = failures(done)
    assert found.keys() == {"Crashes", "Exits", "Hangs"}
    assert ("ended with status" if WINDOWS else "ended by SIGSEGV") in found["Crashes"]
    assert re.search(r'demo_kernels.py", line \d+ in crashes', found["Crashes"])
    assert "x = np.array([0.0, 0.0], np.float64)" in found["Crashes"]
    assert "ended with status 0" in found["Exits"]
    assert "no answer in 5 s" in found["Hangs"]
    assert "demo.core.hangs(x=x)" in found["Hangs"]
    assert done.stdout.endswith("Drawn arguments: 1 passed, 2 failed\n4 passed, 3 failed\n")


@pytest.mark.slow
def test_an_example_that_hangs_does_not_stop_another_language(tmp_path):
    require_tool("javac")
    spec = vector_ops("hangs", "works", keys="examples: [{args: {x: [1, 2]}}]")
    write_project(tmp_path, spec, FATAL, settings="targets: [python, java]")
    done = opwright("test", "--timeout", 3, "--cases", 0, cwd=tmp_path)
    assert done.stdout.endswith("Java: 1 passed\n2 passed, 1 failed\n")


@pytest.mark.slow
def test_a_slow_import_is_no_hang(tmp_path):
    kernels = "import time\ntime.sleep(4)\nworks = lambda x: x"
    write_project(tmp_path, vector_ops("works"), kernels, settings=PYTHON)
    assert opwright("test", "--timeout", 2, "--cases", 0, cwd=tmp_path).returncode == 0


def test_another_module_is_compared(tmp_path):
    kernels = "from numpy import cumsum as same, cumsum as other, cumsum as new"
    write_project(tmp_path, vector_ops("same", "other", "new"), kernels, settings=PYTHON)
    (tmp_path / "old.py").write_text(
        "import numpy as np\n"
        "def same(values): return np.tril(np.ones((len(values),) * 2)) @ values + 0 * values[0]\n"
        "def other(values): return np.cumsum(abs(values))\n"
    )
    done = opwright("test", "--compare", "old", "--cases", 20, cwd=tmp_path)
    assert failures(done).keys() == {"Other"}
    assert "old  [1.0]\n    demo [-1.0]" in done.stdout
    assert "1 passed, 1 failed, 1 skipped (old has no function of that name)" in done.stdout


SCALARS = """
    ops:
      $Name:
        family:
          - {Name: Plain, f: plain, habit: numpy}
          - {Name: Kept, f: kept, habit: builtin}
          - {Name: Wrapped, f: wrapped, habit: array}
          - {Name: Mixed, f: mixed, habit: numpy}
        summary: S.
        python: {scalars: $habit}
        inputs: {x: {type: float64, shape: (n)}}
        outputs: {y: {type: float64, shape: ()}}
        kernel: demo_kernels:$f
"""


def test_a_comparison_notes_a_scalar_whose_class_a_habit_would_keep(tmp_path):
    kernels = """
        plain = kept = lambda x: float(x.sum())
        wrapped = lambda x: x.sum()
        mixed = lambda x: x.sum() if len(x) else 0.0
    """
    write_project(tmp_path, SCALARS, kernels, settings=PYTHON)
    done = opwright("test", "--compare", "demo_kernels", "--cases", 20, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    found = re.findall(r"note: (\w+) gives (.*) as its result, .* 'scalars: (\w+)'", done.stdout)
    assert found == [("Plain", "a NumPy scalar", "builtin"), ("Wrapped", "a 0-d array", "numpy")]


def test_a_failure_names_a_line_of_the_authors_and_none_that_was_generated(tmp_path):
    kernels = """
        import numpy as np
        def narrows(x): return x.astype(np.float32)
        def misspells(x): return x.szie
    """
    write_project(tmp_path, vector_ops("narrows", "misspells"), kernels, settings=PYTHON)
    found = failures(opwright("test", "--cases", 5, cwd=tmp_path))
    assert "has dtype float32" in found["Narrows"]
    assert "  at " not in found["Narrows"]
    assert re.search(r"  at demo_kernels.py:\d+, in misspells", found["Misspells"])


@pytest.mark.slow
def test_extremes_are_drawn_only_on_request(tmp_path):
    spec = vector_ops("relu").replace(
        "demo_kernels:$f", "{numpy: 'demo_kernels:$f', numba: 'demo_kernels:drops_nan'}"
    )
    kernels = """
        import numpy as np
        relu, drops_nan = lambda x: np.maximum(x, 0), lambda x: np.fmax(x, 0)
    """
    write_project(tmp_path, spec, kernels, settings=PYTHON)
    assert opwright("test", cwd=tmp_path).returncode == 0
    assert 'np.array([float("nan")]' in opwright("test", "--extremes", cwd=tmp_path).stdout


@pytest.mark.slow
def test_a_seed_gives_an_op_the_same_calls_whichever_ops_run(tmp_path):
    kernels = """
        import os
        def first(x): return x
        def second(x):
            with open(os.environ["CALLS"], "a") as file:
                print(x, file=file)
            return x
    """
    write_project(tmp_path, vector_ops("first", "second"), kernels, settings=PYTHON)

    def calls(name, *flags):
        opwright("test", "--cases", 10, *flags, cwd=tmp_path, env={"CALLS": str(tmp_path / name)})
        return (tmp_path / name).read_text()

    assert calls("a") == calls("b", "--op", "Sec*") != calls("c", "--seed", 1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--op", "Wroks"], "there is no op 'Wroks'; did you mean 'Works'?"),
        (["--compare", "old", "--cases", "0"], "--compare needs drawn calls"),
    ],
)
def test_flags_that_cannot_be_met(tmp_path, monkeypatch, capsys, flags, message):
    monkeypatch.chdir(write_project(tmp_path, vector_ops("works"), settings=PYTHON))
    assert main(["test", *flags]) == 1
    assert message in capsys.readouterr().err


def reductions(*names, more=""):
    return f"""
        ops:
          $Name:
            family: [{", ".join(f"{{Name: {x.title()}, f: {x}}}" for x in names)}]
            summary: S.
            inputs: {{x: {{type: float64, shape: "(_, _)"}}{more}}}
            attrs: {{axis: {{type: axis(x), default: 0}}}}
            outputs: {{y: {{type: float64, shape: "reduced(shape(x), axis, false)"}}}}
            kernel: demo_kernels:$f
    """


UNCHANGED = f"{PYTHON}\npython: {{errors: unchanged}}"
SLIPS = """
    import numpy as np

    def method(x, axis): return x.astyp(float) if axis else x.sum(axis)
    def name(x, axis): return x.sum(axis, np.flaot64)
    def keyword(x, axis): return np.sum(x, axsi=axis)
    def first(x, axis): return x.sum(axis) + x[0, 0]
    def centered(x, axis): return (x - x.mean(axis)).sum(axis)
"""
REFUSALS = """
    import numpy as np

    def raises(x, w, axis):
        if axis:
            raise IndexError("only the first axis")
        return x.sum(axis)

    def explains(x, w, axis):
        try:
            return x.sum(axis) + (x + x.T).sum()
        except ValueError as error:
            raise ValueError(f"x must be square: {error}") from error

    def colors(x, w, axis): return x.sum(axis) + (x * [1, 2, 3]).sum()
    def weighted(x, w, axis): return x.sum(axis) + (x * w).sum()
    def picks(x, w, axis): return x.sum(axis) + np.ones(3)[w].sum()
    def averages(x, w, axis): return x.sum(axis) + np.average(w, weights=0 * w)
"""


def test_slips_fail_although_errors_are_unchanged(tmp_path):
    spec = reductions("method", "name", "keyword", "first", "centered")
    done = opwright("test", cwd=write_project(tmp_path, spec, SLIPS, settings=UNCHANGED))
    found = {op: text.split()[2] for op, text in failures(done).items()}
    assert found == {
        "Method": "AttributeError:",
        "Name": "AttributeError:",
        "Keyword": "TypeError:",
        "First": "IndexError:",
        "Centered": "ValueError:",
    }
    assert "could not be broadcast" in paste(tmp_path, failures(done)["Centered"]).stderr


def test_one_axis_broadcast_against_another_fails_any_op(tmp_path):
    spec = """
        ops:
          $Name:
            family: [{Name: Scale, f: scale, x: "(n, d)"}, {Name: Outer, f: outer, x: (d)}]
            summary: S.
            inputs: {x: {type: float64, shape: $x}, w: {type: float64, shape: (n)}}
            outputs: {y: {type: float64, shape: "(n, d)"}}
            kernel: demo_kernels:$f
    """
    kernels = """
        import numpy as np
        def scale(x, w): return np.zeros(x.shape) if 1 in x.shape else x * w
        def outer(x, w): return np.zeros((len(w), len(x))) + (x * w).sum()
    """
    found = failures(opwright("test", cwd=write_project(tmp_path, spec, kernels, settings=PYTHON)))
    assert all("could not be broadcast" in found[op] for op in ("Scale", "Outer"))


@pytest.mark.parametrize(
    "settings",
    [UNCHANGED, pytest.param(PYTHON, marks=pytest.mark.slow)],
    ids=["unchanged", "wrapped"],
)
def test_what_a_sound_kernel_refuses_is_no_slip(tmp_path, settings):
    names = ["explains", "colors", "weighted"]
    names += ["raises", "picks", "averages"] * (settings == UNCHANGED)
    spec = reductions(*names, more=", w: {type: int64, shape: (k)}")
    done = opwright("test", cwd=write_project(tmp_path, spec, REFUSALS, settings=settings))
    assert done.stdout.endswith(f"{len(names)} passed, 0 failed\n"), done.stdout


def test_a_slip_gets_a_note_while_anything_is_loose(tmp_path):
    spec = reductions("method", more=", w: {type: any, optional: true, loose: true}")
    kernels = SLIPS.replace("(x, axis):", "(x, w, axis):")
    done = opwright("test", cwd=write_project(tmp_path, spec, kernels, settings=UNCHANGED))
    assert done.returncode == 0
    assert "note: Method raises AttributeError" in done.stdout


@pytest.mark.parametrize(("length", "status"), [(4, 1), (64, 0)])
def test_only_a_long_product_may_overflow_before_its_zero(tmp_path, length, status):
    spec = f"""
        ops:
          Product:
            summary: S.
            inputs: {{x: {{type: float32, shape: ({length}), values: ["between(8, 9)"]}}}}
            outputs: {{y: {{type: float32, shape: ()}}}}
            kernel: {{numpy: "demo_kernels:zero", numba: "demo_kernels:nan"}}
    """
    kernels = """
        import numpy as np
        zero, nan = lambda x: np.float32(0), lambda x: np.float32("nan")
    """
    write_project(tmp_path, spec, kernels, settings=PYTHON)
    done = opwright("test", "--cases", 5, cwd=tmp_path)
    assert f"{1 - status} passed, {status} failed" in done.stdout, done.stderr


LOOSE = """
    ops:
      $Name:
        family: [{Name: Same, f: same}, {Name: Changed, f: changed}, {Name: Library, f: library}]
        summary: S.
        inputs: {x: {type: any, loose: true}}
        attrs:
          window: {type: int, default: 3, loose: true}
          limits: {type: list(float), default: [0, nan], loose: true}
        outputs: {y: {type: any, loose: true}}
        kernel: demo_kernels:$f(x, window, limits=limits)
"""
DEFAULTS = """
    import functools, numpy as np

    def same(x, size=3, limits=[0.0, np.nan]): ...
    def changed(x, size=5, limits=None): ...
    @functools.wraps(np.diff)
    def library(x, n=1, limits=None): ...
"""


def test_notes_on_loose_ops_and_on_defaults_that_only_a_function_has(tmp_path):
    write_project(tmp_path, LOOSE, DEFAULTS, settings=PYTHON)
    done = opwright("test", "--compare", "demo_kernels", cwd=tmp_path)
    assert done.stdout.count("until you tighten its spec") == 1
    assert re.findall(r"ops.yaml:(\d+):\d+: note: (\w+) gives (.*) in demo_k", done.stdout) == [
        ("7", "Changed", "'window' the default 3, so callers never get the 5"),
        ("8", "Changed", "'limits' the default (0.0, nan), so callers never get the None"),
    ]
    assert done.stdout.endswith("\n0 passed, 0 failed, 6 skipped\n")


PARTLY_LOOSE = """
    ops:
      $Name:
        family:
          - {Name: Named, f: named, examples: [{args: {x: [1], how: max}}]}
          - {Name: Weighted, f: weighted, examples: []}
          - {Name: Sound, f: sound, examples: []}
          - {Name: Unknown, f: named, examples: []}
        summary: S.
        inputs: {x: {type: float64, shape: (n)}, how: {type: any, loose: true}}
        outputs: {y: {type: float64, shape: (n)}}
        kernel: demo_kernels:$f
        examples: $examples
"""
PARTLY_LOOSE_KERNELS = """
    def named(x, how): return {"max": x[:3]}[how]
    def weighted(x, how): return (x * how.reshape(len(x)))[:3]
    def sound(x, how): return x * int(how)
"""


def test_a_loose_argument_does_not_stop_the_others_from_being_drawn(tmp_path):
    write_project(tmp_path, PARTLY_LOOSE, PARTLY_LOOSE_KERNELS, settings=PYTHON)
    done = opwright("test", cwd=tmp_path)
    found = failures(done)
    assert found.keys() == {"Named", "Weighted"}
    assert 'how = "max"' in found["Named"]
    assert all("has shape (3,)" in paste(tmp_path, text).stderr for text in found.values())
    assert "1 passed, 2 failed, 1 skipped (it refuses what was tried for a loose" in done.stdout
    assert "give such an op an example" in done.stdout


EXAMPLES = """
    ops:
      Root:
        summary: S.
        inputs: {x: {type: float64, shape: (n), values: [nonnegative]}}
        outputs: {y: {type: float64, shape: (n)}}
        kernel: demo_kernels:root
        examples:
          - {args: {x: [2]}, outputs: {y: [1.41]}, tolerance: 1e-2}
          - {args: {x: [-1]}, refused: true}
          - {args: {x: [7]}, refused: is unlucky}
          - {args: {x: [2]}, outputs: {y: [1.414214]}, tolerance: 1e-9}
          - {args: {x: [1]}, refused: true}
          - {args: {x: [7]}, refused: is odd}
          - {args: {x: [8]}, refused: true}
"""
ROOT_KERNEL = """
    def root(x):
        if x[0] == 7:
            raise ValueError("7 is unlucky")
        return x[1] if x[0] == 8 else x**0.5
"""


@pytest.mark.parametrize(
    ("language", "tool"),
    [
        ("python", sys.executable),
        pytest.param("java", "javac", marks=pytest.mark.slow),
        pytest.param("cpp", "g++", marks=pytest.mark.slow),
    ],
    ids=["python", "java", "cpp"],
)
def test_examples_with_a_tolerance_or_a_refusal(tmp_path, language, tool):
    require_tool(tool)
    write_project(tmp_path, EXAMPLES, ROOT_KERNEL)
    done = opwright("test", "--language", language, cwd=tmp_path)
    assert re.findall(r"ops.yaml:(\d+):\d+: Root failed", done.stdout) == ["11", "12", "13", "14"]
    assert "expected a refusal, but the op answered" in done.stdout
    assert "expected a refusal that says 'is odd', got" in done.stdout
    assert "IndexError" in done.stdout
    (page,) = tmp_path.glob("generated/docs/**/[Rr]oot.md")
    assert "This call is refused." in page.read_text()


@pytest.mark.parametrize(
    ("gradient", "message"),
    [
        ("{exact: false}", "a gradient needs 'op' or 'function'"),
        ("{function: 'm:f', exact: scaled}", "'exact' is true, false or a condition on the attrs"),
    ],
)
def test_mistakes_in_a_gradient(tmp_path, monkeypatch, capsys, gradient, message):
    spec = vector_ops("works", keys=f"gradient: {gradient}")
    monkeypatch.chdir(write_project(tmp_path, spec, settings=PYTHON))
    assert main(["generate"]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("tolerance: -1", "a tolerance is at least 0"),
        ("tolerance: nan", "a tolerance is at least 0"),
        ("tolerance: loose", "'loose' is not a float"),
        ("refused: no", "write true, false, or words"),
        ("refused: true, outputs: {y: [1]}", "a call that is refused has no 'outputs'"),
    ],
)
def test_mistakes_in_an_example(tmp_path, monkeypatch, capsys, keys, message):
    spec = vector_ops("works", keys=f"examples: [{{args: {{x: [1]}}, {keys}}}]")
    monkeypatch.chdir(write_project(tmp_path, spec, settings=PYTHON))
    assert main(["generate"]) == 1
    assert message in capsys.readouterr().err
