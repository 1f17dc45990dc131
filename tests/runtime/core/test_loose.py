"""Arguments that pass between a Python caller and the kernel as they are."""

import importlib
import inspect
import sys

import numpy as np
import pytest

from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import UserError
from support import opwright, write_project

SPEC = """
ops:
  Echo:
    summary: Gives back what the kernel got.
    python: {signature: "(x, y, mode, marker, **more)"}
    inputs:
      x: {type: any, loose: true}
      y: {type: any, default: 2, loose: true}
    attrs:
      mode: {type: string, one_of: [a, b], default: a, loose: true}
      marker: {type: value, kernel_default: true, loose: true}
      more: {type: value, optional: true, loose: true}
    outputs:
      got: {type: any, loose: true}
    kernel: slack_kernels:echo(x, y=y, mode=mode, marker=marker, **more)
  Scale:
    summary: Is tight but for one attr.
    inputs:
      x: {type: float64, shape: (n)}
    attrs:
      by: {type: float, kernel_default: true, loose: true}
    outputs:
      y: {type: float64, shape: (n)}
    kernel: slack_kernels:scale
  Span:
    summary: Takes its arguments by position.
    attrs:
      start: {type: int, kernel_default: true, loose: true}
      stop: {type: int, kernel_default: true, loose: true}
    outputs:
      ends: {type: any, loose: true}
    kernel: slack_kernels:span(start, stop)
  Sort:
    summary: Sorts in place, and gives two results or one.
    inputs:
      x: {type: any, loose: true}
    attrs:
      both: {type: bool, default: true, loose: true}
    outputs:
      values: {type: any, loose: true}
      first: {type: any, loose: true}
    kernel: slack_kernels:sort
"""
KERNELS = """
def echo(x, y=None, mode=None, marker="own", **more):
    return {"x": x, "y": y, "mode": mode, "marker": marker, **more}

def scale(x, by=3):
    return x * by

def span(start=1, stop=9, /):
    return start, stop

def sort(x, both):
    x.sort()
    return (x, x[0].upper() if isinstance(x[0], str) else x[0]) if both else x
"""


@pytest.fixture(scope="module")
def slack(tmp_path_factory):
    folder = tmp_path_factory.mktemp("slack")
    write_project(folder, SPEC, KERNELS, name="slack", settings="targets: python\n")
    pipeline.generate(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.syspath_prepend(folder / "generated/python")
        yield importlib.import_module("slack")
    for module in [module for module in sys.modules if module.startswith("slack")]:
        del sys.modules[module]


@pytest.mark.parametrize("value", [None, [1, "a"], np.ma.array([1], mask=True), object(), 2**70])
def test_the_kernel_gets_the_very_objects(slack, value):
    for _ in range(3):  # the third call may take a shortcut
        got = slack.core.echo(value, value, value, value, extra=value)
        assert list(got) == ["x", "y", "mode", "marker", "extra"]
        assert all(item is value for item in got.values())


def test_defaults_are_the_specs_or_the_kernels_own(slack):
    assert slack.core.echo(1) == {"x": 1, "y": 2, "mode": "a", "marker": "own"}
    defaults = [x.default for x in inspect.signature(slack.core.echo).parameters.values()]
    assert defaults[1:4] == [2, "a", ...]


def test_the_other_arguments_are_still_checked(slack):
    assert slack.core.scale([1, 2]).tolist() == [3, 6]
    assert slack.core.scale([1, 2], by=np.array([2, 1])).tolist() == [2, 2]
    with pytest.raises(slack.InvalidArgumentError, match="x has shape"):
        slack.core.scale([[1]])


def test_a_later_argument_never_takes_the_place_of_one_that_is_left_out(slack):
    assert slack.core.span(start=4) == (4, 9)
    with pytest.raises(TypeError, match="start must be given, since stop is"):
        slack.core.span(stop=4)


def test_other_languages_send_copies_and_get_tensors(slack):
    sent = np.array([b"b", b"a"], object)
    values, first = slack._ops.Sort.run({"x": sent}, {})
    assert (values.tolist(), first.item(), sent.tolist()) == ([b"a", b"b"], b"A", [b"b", b"a"])
    assert slack._ops.Span.run({}, {"start": 2})[0].tolist() == [2, 9]
    with pytest.raises(TypeError, match="start must be an int"):
        slack._ops.Span.run({}, {"start": "2"})


def test_other_languages_never_get_one_output_for_another(slack):
    with pytest.raises(RuntimeError, match=r"declares 2 outputs, but .* returned 1"):
        slack._ops.Sort.run({"x": np.array([2, 1])}, {"both": False})
    with pytest.raises(RuntimeError, match="not a dict"):
        slack._ops.Echo.run({"x": np.array(1)}, {})


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("inputs: {x: {type: float, loose: true}}", "its type would not be checked"),
        ("inputs: {x: {type: any, shape: (n), loose: true}}", "its 'shape' would not be checked"),
        ("attrs: {k: {type: int, values: [k > 0], loose: true}}", "its rule would not be checked"),
        ("attrs: {k: {type: int, loose: true}}, requires: [k > 0]", "no rule can read it"),
        ("outputs: {a: {type: any, loose: true}, b: {type: any}}", "loose all together"),
        ("inputs: {x: {type: any, loose: true}}, gradient: 'm:f'", "'gradient' is for an op"),
        ("attrs: {k: {type: int, kernel_default: true}}", "is for a loose attr"),
        ("attrs: {k: {type: int}}, kernel: 'm:f(**k)'", "can have '**' before it"),
        ("attrs: {k: {type: int}}, python: {signature: (**k)}", "can be written **k"),
        ("outputs: {a: {type: any, loose: true}}, python: {signature: (out)}", "single tensors"),
    ],
)
def test_a_rule_that_would_go_unchecked_is_a_located_error(tmp_path, body, message):
    write_project(tmp_path, f"ops:\n  A: {{summary: Does., {body}}}", settings="targets: python\n")
    with pytest.raises(UserError, match=r"ops.yaml:2:\d+: error: ") as caught:
        pipeline.load(tmp_path)
    assert message in str(caught.value)


def test_tightening_is_a_break_for_python(tmp_path):
    tight = SPEC.replace(
        "default: true, loose: true}\n    outputs:\n      values",
        "default: true}\n    outputs:\n      values",
    )
    for name, spec in [("old", SPEC), ("new", tight)]:
        write_project(tmp_path / name, spec, settings="targets: python\n")
    done = opwright("diff", tmp_path / "old", cwd=tmp_path / "new")
    assert done.returncode == 1
    assert "'both' is no longer loose" in done.stdout
