"""What `opwright import` does with its folder, with odd registries, and with damaged ones."""

import errno
import os
import re
import shutil
import tempfile
from pathlib import Path
from random import Random

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from generator.importers.commands import REGISTRY
from opwright_codegen import cli, pipeline
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.importers import tensorflow
from opwright_codegen.importers.draft import summarize
from opwright_codegen.importers.spec_text import spec_text
from opwright_codegen.model import Tensor

ONE_OP = 'op { name: "Dig" }'


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Import from text. Gives the exit status, and all that was printed."""
    monkeypatch.chdir(tmp_path)

    def run(ops=ONE_OP, api="", *options):
        Path("ops.pbtxt").write_text(ops, encoding="utf-8")
        Path("api").mkdir(exist_ok=True)
        Path("api/all.pbtxt").write_text(api, encoding="utf-8")
        sources = ["--ops", "ops.pbtxt", "--api-def", "api"]
        status = cli.main(["import", "tensorflow", *sources, "--out", "out", *options])
        return status, "".join(capsys.readouterr()).replace(os.sep, "/")

    return run


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def test_fields_of_api_definitions_are_unknown_in_a_registry(run):
    argument = 'input_arg { name: "x" type: DT_INT32 rename_to: "y" }'
    status, printed = run(f'op {{ name: "Dig" endpoint {{ name: "a.Cut" }} {argument} }}')
    assert status == 0
    assert "The field endpoint, which this importer does not know" in printed
    assert [x.name for x in pipeline.load(Path("out")).project.op("Dig").inputs] == ["x"]


def test_a_long_string_is_not_repeated_to_fill_a_default(run):
    tensor = f'dtype: DT_STRING tensor_shape {{ dim {{ size: 1000 }} }} string_val: "{"a" * 200}"'
    attr = f'attr {{ name: "t" type: "tensor" default_value {{ tensor {{ {tensor} }} }} }}'
    status, printed = run(f'op {{ name: "Dig" {attr} }}')
    assert status == 0
    assert "Defaults, since a string may repeat for 100,000 bytes only" in printed


def test_the_name_is_the_folders_unless_given(run):
    assert run(ONE_OP, "", "--out", "deep/my-ops/")[0] == 0
    assert pipeline.load(Path("deep/my-ops")).project.python_package == "my_ops"
    assert run(ONE_OP, "", "--name", "spade", "--java-package", "org.tools")[0] == 0
    project = pipeline.load(Path("out")).project
    assert (project.name, project.packages["java"]) == ("spade", "org.tools")


@pytest.mark.parametrize(
    "option",
    [
        *(
            f"--name={x}"
            for x in ["numpy", "opwright", "opwright-runtime", "json", "2nd", "a b", ""]
        ),
        "--java-package=not a package",
    ],
)
def test_a_bad_name_is_refused(run, option):
    status, output = run(ONE_OP, "", option)
    assert status == 1
    assert option.partition("=")[0] in output
    assert not Path("out").exists()


@pytest.mark.parametrize("name", ["opwright.yaml", "opwright.yml", "opdefs", "pyproject.toml"])
def test_nothing_is_replaced(run, name):
    Path("out").mkdir()
    Path("out", name).write_text("mine")
    message = f"out/{name}: error: this exists, and will not be replaced\nNothing was written.\n"
    assert run() == (1, message)
    assert contents("out") == {Path("out", name): b"mine"}


def test_a_failed_write_leaves_only_what_was_there(run, monkeypatch):
    def write(path, data, real=Path.write_bytes):
        if path.parent == Path("out") and "opwright.yaml" in path.name:
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(path, data)

    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write)
        assert run() == (1, "error: No space left on device\n")
    assert contents("out") == {Path("out/notes.txt"): b"mine"}
    assert run()[0] == 0


@pytest.mark.parametrize("written", ["opdefs/core/Dig.yaml", "pyproject.toml"])
def test_a_killed_run_can_be_repeated(run, written):
    run()
    whole = contents("out")
    for path, data in whole.items():
        if data and path != Path("out", written):
            path.unlink()
    Path("out/.hatch_build.py.opwright-partial").write_text("half")
    assert run()[0] == 0
    assert contents("out") == whole


def test_other_specs_are_not_taken_for_a_killed_runs(run):
    Path("out/opdefs").mkdir(parents=True)
    Path("out/opdefs/mine.yaml").write_text("ops: {}")
    assert run()[1].startswith("out/opdefs/mine.yaml: error: this exists")


def attr(text):
    return f'op {{ name: "Dig"\nattr {{ name: "x" {text} }} }}'


@pytest.mark.parametrize(
    ("ops", "api", "expected"),
    [
        ("", "", "ops.pbtxt:1: error: there is no `op"),
        (f"{ONE_OP}\n{ONE_OP}", "", "ops.pbtxt:2: error: 'Dig' is already defined at ops.pbtxt:1"),
        ("\nop { }", "", "ops.pbtxt:2: error: this entry needs 'name'"),
        ('op { name: "A"\ninput_arg { name: "x" } }', "", "ops.pbtxt:2: error: an argument needs"),
        (
            'op { name: "A"\ninput_arg { name: "x" type_attr: "T" } }',
            "",
            "ops.pbtxt:2: error: 'typ",
        ),
        (attr('type: "int" default_value { s: "1" }'), "", "ops.pbtxt:2: error: this value must"),
        (attr('type: "list(int)" default_value { list { f: 1 } }'), "", "ops.pbtxt:2: error: this"),
        (
            attr('type: "tensor" default_value { tensor { dtype: DT_INT8 int_val: [1, 2] } }'),
            "",
            "ops.pbtxt:2: error: this tensor's values do not fit",
        ),
        (ONE_OP, "op {\nvisibility: SHOWN }", "api/all.pbtxt:2: error: 'SHOWN' is not a value"),
        (
            ONE_OP,
            'op { graph_op_name: "Dig" arg_order: "x" }',
            "api/all.pbtxt:1: error: 'arg_order",
        ),
    ],
)
def test_damage_has_its_file_and_line(run, ops, api, expected):
    status, output = run(ops, api)
    assert (status, output[: len(expected)]) == (1, expected)
    assert not Path("out").exists()


def test_a_missing_input_is_named(run):
    with pytest.raises(FileNotFoundError) as missing:
        os.listdir("gone")
    assert run(ONE_OP, "", "--api-def", "gone") == (1, f"gone: error: {missing.value.strerror}\n")


def test_no_name_becomes_a_path_outside_the_project(run):
    ops = f'{ONE_OP} op {{ name: "../../x" }} op {{ name: "Rake" }}'
    status, output = run(ops, 'op { graph_op_name: "Rake" endpoint { name: "../../y.Rake" } }')
    assert (status, output.splitlines()[-1]) == (0, "Imported 1 of 3 ops; 2 left out.")


def test_names_that_collide_in_any_target_are_settled(run):
    names = ["FFT", "Fft", "Opwright", "Beds", "Sow", "SowV2", "SowOp"]
    endpoints = {"SowV2": "Sow", "Beds": "soil.Beds", "Opwright": "soil.beds.Opwright"}
    status, output = run(
        "".join(f'op {{ name: "{name}" }}' for name in names),
        "".join(
            f'op {{ graph_op_name: "{op}" endpoint {{ name: "{name}" }} }}'
            for op, name in endpoints.items()
        ),
    )
    assert (status, output.splitlines()[-1]) == (0, "Imported 7 of 7 ops; 0 left out."), output
    assert "Sow: its Java class is core.SowOp2, since SowV2 has core.Sow" in output
    assert "FFT: the op is FFTOp, since Fft differs only in case" in output
    assert "Beds: its Python function is soil.beds_op, since the group soil.beds has" in output
    assert len(pipeline.load(Path("out")).project.ops) == 7


def test_an_endpoint_in_lower_case_names_the_python_function(run):
    run(ONE_OP, 'op { graph_op_name: "Dig" endpoint { name: "soil.turn" } }')
    op = pipeline.load(Path("out")).project.op("Dig")
    assert (op.group, op.naming("python").name, op.naming("java").name) == ("soil", "turn", None)


@pytest.mark.parametrize(
    ("text", "dtype", "shape", "data"),
    [
        ("DT_HALF half_val: 15872", "float16", (), (1.5,)),
        ("DT_BFLOAT16 half_val: 16320", "bfloat16", (), (1.5,)),
        ("DT_FLOAT float_val: 0.1", "float32", (), (0.1,)),
        ("DT_COMPLEX64 scomplex_val: [1, -2]", "complex64", (), (1 - 2j,)),
        ("DT_QINT8 int_val: -3", "qint8", (), (-3,)),
        ("DT_BOOL tensor_shape { dim { size: 2 } }", "bool", (2,), (False, False)),
        ("DT_STRING string_val: '12'", "string", (), ("12",)),
        (r"DT_INT16 tensor_content: '\001\001'", "int16", (), (257,)),
        ("DT_INT64 tensor_shape { dim { } dim { size: 2 } }", "int64", (0, 2), ()),
    ],
)
def test_tensor_defaults(run, text, dtype, shape, data):
    run(attr(f'type: "tensor" default_value {{ tensor {{ dtype: {text} }} }}'))
    default = pipeline.load(Path("out")).project.op("Dig").attrs[0].default
    assert default == Tensor(dtype, shape, data, default.pinned)


def test_a_huge_default_is_left_out_unexpanded(run):
    tensor = "tensor { dtype: DT_INT8 tensor_shape { dim { size: 1000000000000 } } int_val: 1 }"
    status, output = run(attr(f'type: "tensor" default_value {{ {tensor} }}'))
    assert status == 0
    assert "at most 10,000 values\n    Dig.x" in output


@given(st.text(st.characters(codec="utf-8")) | st.sampled_from(["no", "~", "1e3", "a: b\n", "*x"]))
def test_any_text_survives_the_writer(text):
    document = {"ops": {"types": {"attrs": {"doc": {"default": [text], "doc": text}}}}}
    assert yaml.safe_load(spec_text(document)) == document


def test_the_summary_is_the_first_sentence():
    assert summarize("A", "Digs, e.g. Deep\nholes. Then `fills`.\n\nMore.") == {
        "summary": "Digs, e.g. Deep holes.",
        "description": "Then `fills`.\n\nMore.",
    }
    assert summarize("A", " \n") == {"summary": "The A op."}


FILES = {
    path.relative_to(REGISTRY): re.findall(r'"[^"\n]*"|\w+|\s+|.', path.read_text())
    for path in sorted(REGISTRY.rglob("*.pbtxt"))
}
TOKENS = sorted({token for tokens in FILES.values() for token in tokens})
TOKENS += ["", "\0", "é", '"a b"', '"\\377"', "-1", "9" * 30, '"list(x)"', "DT_INVALID"]


@settings(max_examples=150)
@given(st.integers().map(Random))
def test_a_mutated_registry_is_translated_or_refused_with_a_place(random):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(shutil.copytree(REGISTRY, Path(temporary, "registry")))
        name = random.choice([*FILES, Path("ops.pbtxt")])
        tokens = list(FILES[name])
        at = random.randrange(len(tokens))
        # A token of the same kind gets past the syntax, to the translation.
        alike = [x for x in TOKENS if x[:1].isupper() == tokens[at][0].isupper()]
        alike = [x for x in alike if x.startswith('"') == tokens[at].startswith('"')]
        tokens[at] = random.choice(random.choice([alike, alike, TOKENS]))
        (folder / name).write_text("".join(tokens), encoding="utf-8")
        try:
            draft = tensorflow.translate(
                folder / "ops.pbtxt", [folder / "base_api", folder / "java_api"]
            )
        except UserError as error:
            assert re.match(r".+\.pbtxt:\d+: error: ", str(error))
        else:
            assert len(draft.ops) + len(draft.skipped) == draft.found
