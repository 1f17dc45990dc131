"""What the docs, the comments and custom templates say of NumPy's semantics."""

import pytest

from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.targets.custom.view import view_of
from support import copy_fixture, write_project


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return pipeline.generate(copy_fixture("newlib", tmp_path_factory.mktemp("shown"))).project


@pytest.mark.parametrize(
    ("op", "phrases"),
    [
        ("LogSumExp", ["`axes(a, b)`", "`1` by default", "and integers and bools to float64"]),
        ("Svd", ["present only if `compute_uv`", "or that of its parts if it is complex"]),
        ("Concat", ["may be made absent", "`newlib.concat` · `newlib.layout.concat`"]),
        ("Reshape", ["one int, or a list", "may share memory with an input"]),
        ("Betainc", ["**Elementwise:**", "from `0` to `1`"]),
        ("Nonzero", ["`rank(x)` items"]),
    ],
)
def test_a_page(project, op, phrases):
    page = next(project.folder("docs").rglob(f"{op}.md")).read_text(encoding="utf-8")
    assert [phrase for phrase in phrases if phrase not in page] == []
    assert "len(common_shape" not in page


def test_what_custom_templates_see(project):
    ops = {op.name: op for op in view_of(project).ops}
    variable, axis, _ = ops["LogSumExp"].attrs
    assert (variable.promotes, variable.integers_to) == (True, "float64")
    assert (axis.takes_one, axis.axes_of, ops["LogSumExp"].inputs[1].default) == (
        True,
        ("a", "b"),
        1,
    )
    vectors, values, _ = ops["Svd"].outputs
    assert (vectors.present_if, vectors.dtype_rule) == ("compute_uv", None)
    assert (values.dtype_rule, values.dtypes) == ("real_of(T)", ("float32", "float64"))
    assert ops["Abs"].elementwise and ops["Abs"].pure and ops["Concat"].attrs[1].nullable


def test_java_declares_a_derived_output_as_the_spec_says(tmp_path):
    spec = """
    ops:
      Mean:
        summary: Averages.
        types: {T: real}
        inputs: {x: {type: T}}
        outputs: {y: {type: float_of(T), java: {type: T}}}
    """
    folder = pipeline.generate(write_project(tmp_path, spec)).project.folder("java")
    source = next(folder.rglob("Mean.java")).read_text(encoding="utf-8")
    assert "class Mean<T extends TNumber> extends RawOp implements Operand<T>" in source
    with pytest.raises(UserError, match="Java's 'type' must be"):
        pipeline.load(write_project(tmp_path, spec.replace("{type: T}}}", "{type: U}}}")))
