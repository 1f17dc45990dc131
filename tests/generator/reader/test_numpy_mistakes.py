"""Mistakes with promotion, dtype rules, axes and Python's signature are errors at their line."""

import re
import subprocess
import sys

import pytest

from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import UserError
from support import write_project

PARTS = {
    "types": "{T: float}",
    "inputs": "{x: {type: T}, w: {type: T, optional: true}}",
    "attrs": "{mode: {type: string, one_of: [max, min], default: max}, k: {type: int}}",
    "outputs": "{y: {type: T}}",
}


def spec(**parts):
    lines = [f"    {key}: {text}" for key, text in (PARTS | parts).items()]
    return "\n".join(["ops:", "  Demo:", "    summary: Shows.", *lines])


def output(**keys):
    return "{y: {" + ", ".join(f'{k}: "{v}"' for k, v in ({"type": "T"} | keys).items()) + "}}"


@pytest.mark.parametrize(
    ("key", "text", "message"),
    [
        ("types", "{T: {one_of: float, promote: int8}}", "a float dtype that 'T' allows"),
        ("types", "{T: float, U: {one_of: float, promote: true}}", "variable of input tensors"),
        ("inputs", "{x: {type: real_of(T)}}", "only an output"),
        ("inputs", "{x: {type: T, default: max}}", "x holds strings"),
        ("inputs", "{x: {type: int8, default: 300}}", "not a value of dtype int8"),
        ("inputs", "{x: {type: list(T), weak: true}}", "'weak' is for one tensor"),
        ("inputs", "{x: {type: T, values: [between(1)]}}", "write this rule as between(low, high)"),
        ("attrs", "{axis: {type: axes}}", "as in axes(x)"),
        ("attrs", "{axis: {type: axes(z)}}", "takes the name of a single input"),
        ("attrs", "{axis: {type: axis(x), default: [0]}}", "expected text"),
        ("attrs", "{k: {type: one_or_list(dtype)}}", "takes one of int, float"),
        ("attrs", "{k: {type: int, nullable: true}}", "an attr that has a default"),
        ("attrs", "{k: {type: value, default: {a: 1}}}", "a value is"),
        ("outputs", output(type="real_off(T)"), "did you mean 'real_of'?"),
        ("outputs", output(type="real_of(x)"), "cannot read the input 'x'; its dtype is T"),
        ("outputs", output(type="real_of(float)"), "a set of dtypes, not one dtype"),
        ("outputs", output(type="T if k > 0"), "not a condition"),
        ("outputs", output(type="T if mode == 'mx' else bool"), "did you mean 'max'?"),
        ("outputs", output(type="T if mode in 'max' else bool"), "not several strings"),
        ("outputs", output(present_if="k"), "an integer, not a condition"),
        ("outputs", output(present_if="rank(x) > 1"), "cannot read the input 'x'"),
        ("outputs", output(shape="reduced(shape(x))"), "takes 2 or 3 arguments"),
        ("outputs", output(shape="reduced(shape(x), mode)"), "a string, not an integer"),
        ("outputs", output(shape="(shape(x) + 1)"), "put * before it"),
        ("outputs", output(shape="common_shape(x, k)"), "takes the name of an input"),
        ("outputs", output(type="list(T)", length="shape(x)"), "not an integer"),
        ("kernel", "m:f(x, w, k, mod)", "did you mean 'mode'?"),
        ("kernel", "m:f(x, w, k)", "'mode' is left out"),
        ("kernel", "m:f(a=x, w)", "after a keyword"),
        ("kernel", "m:f(*x, w, k, mode)", "only a list"),
        ("kernel", "m:f(x, w if given(w) else x, k, mode)", "must be a constant"),
        ("kernel", "m:f(x if given(x) else 0, w, k, mode)", "only an optional input"),
        ("kernel", "m:f(x + 1)", "expected a name or a constant"),
        ("python", "{signature: '(x, k, w)'}", "lacks mode"),
        ("python", "{signature: '(x, w, k, mode)'}", "'k' is required, but comes after 'w'"),
        ("python", "{signature: '(x, k, w=None, mode)'}", "only order and kinds"),
        ("python", "{signature: '(x, k, *, w, /, mode)'}", "'/' comes once"),
        ("python", "{signature: '(x, k, w, mode, x)'}", "'x' comes twice"),
        ("python", "{signature: '(*x, k, w, mode)'}", "only a list"),
        ("python", "{signature: '(x, k, w, mod)'}", "did you mean 'mode'?"),
        ("python", "{scalars: true}", "not array or numpy or builtin"),
        ("cpp", "{top: true}", "no key 'top'"),
    ],
)
def test_a_mistake_in_a_spec(tmp_path, key, text, message):
    source = spec(**{key: text})
    line = source.split("\n").index(f"    {key}: {text}") + 1
    with pytest.raises(UserError, match=rf"^opdefs/ops.yaml:{line}:\d+: .*{re.escape(message)}"):
        pipeline.load(write_project(tmp_path, source, settings="targets: [python]"))


def test_an_elementwise_op_takes_no_shapes(tmp_path):
    source = spec(elementwise="true", outputs=output(shape="(n)"))
    with pytest.raises(UserError, match=r":7:\d+: error: in an elementwise op, 'y' takes no shape"):
        pipeline.load(write_project(tmp_path, source))


@pytest.mark.parametrize(
    ("export", "message"),
    [
        ("cor.pi: numpy:pi", "there is no module 'cor'; did you mean 'core'?"),
        ("core.demo: numpy:pi", "demo"),
        ("raw_ops: numpy:pi", "cannot be the name of an export"),
        ("a-b: numpy:pi", "cannot be the name of an export"),
        ("det: numpy:linalg.det", "at the top of a module"),
    ],
)
def test_a_mistake_in_the_exports(tmp_path, export, message):
    settings = f"python:\n  exports:\n    {export}\n"
    with pytest.raises(UserError, match=r"opwright.yaml:5:\d+.*") as caught:
        pipeline.load(write_project(tmp_path, spec(), settings=settings))
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("module", "message"),
    [
        ("core: extras:core", "both become 'core'"),
        ("Core: extras:core", "ignores case"),
        ("Raw_ops: extras:ops", "cannot be the name of a module"),
        ("_examples: extras:examples", "cannot be the name of a module"),
        ("../up: extras:up", "cannot be the name of a module"),
        ("plots.maps: extras:maps", "'plots' is not among the modules"),
        ("plots: demo:plots", "cannot come from itself"),
    ],
)
def test_a_mistake_in_the_modules(tmp_path, module, message):
    settings = f"python:\n  modules:\n    {module}\n"
    with pytest.raises(UserError, match=r"opwright.yaml:5:\d+") as caught:
        pipeline.load(write_project(tmp_path, spec(), settings=settings))
    assert message in str(caught.value)


def test_a_module_from_elsewhere_is_imported_when_it_is_asked_for(tmp_path):
    settings = """
    targets: {python: {output: .}}
    python: {modules: {plots.maps: "extras:maps", plots: "extras:plots"}}
    """
    write_project(tmp_path, spec(), settings=settings)
    (tmp_path / "extras").mkdir()
    for name in "plots", "maps":
        source = f"'Draws.'\nfrom demo import core\n__all__ = ['draw']\ndraw = '{name}'"
        (tmp_path / f"extras/{name}.py").write_text(source)
    pipeline.generate(tmp_path)
    script = """import sys; from demo import *; import demo; print('extras' in sys.modules)
print(demo.plots.draw, demo.plots.maps.draw, demo.plots.__doc__, hasattr(demo.plots, 'core'))"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed == "False\nplots maps Draws. False\n"


def test_a_hand_written_module_in_the_package_uses_the_generated_functions(tmp_path):
    settings = """
    targets: {python: {output: src}}
    python: {top: true, exports: {twice: "demo._extras:twice", extras: "demo:_extras"}}
    """
    source = spec(inputs="{x: {type: T}}", attrs="{}", kernel="numpy:negative")
    write_project(tmp_path, source, settings=settings)
    (tmp_path / "src/demo").mkdir(parents=True)
    (tmp_path / "src/demo/_extras.py").write_text(
        "from demo import demo\ndef twice(x): return demo(demo(x))"
    )
    pipeline.generate(tmp_path)
    script = "import demo; print(demo.twice(2.0), demo.extras.twice is demo.twice)"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path / "src", text=True
    )
    assert printed == "2.0 True\n"
