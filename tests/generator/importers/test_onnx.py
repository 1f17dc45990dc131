import importlib.util

import numpy as np
import pytest

from opwright_codegen import cli


def test_every_schema_is_imported_or_has_its_reason(onnx_project):
    import onnx

    names = {schema.name for schema in onnx.defs.get_all_schemas()}
    imported = {op.name for op in onnx_project.project.ops}
    reasons = onnx_project.output.partition("Ops left out:")[2]
    assert [name for name in names - imported if f"\n  {name}: " not in reasons] == []
    assert "If: its attribute else_branch is a graph" in reasons
    assert len(imported) > 0.95 * len(names)


@pytest.mark.parametrize("name", ["onnx", "google"])
def test_a_name_may_not_shadow_what_the_kernels_import(onnx_project, tmp_path, capsys, name):
    assert cli.main(["import", "onnx", "--out", str(tmp_path / name)]) == 1
    assert f"would shadow the Python package '{name}'" in capsys.readouterr().err
    assert not any(tmp_path.iterdir())


def test_the_package_is_named_when_onnx_is_missing(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    assert cli.main(["import", "onnx", "--out", str(tmp_path / "nnops")]) == 1
    assert "pip install onnx" in capsys.readouterr().err


def test_optional_inputs_and_outputs(onnx_project):
    api = onnx_project.api
    x = np.array([3, 1, 3], np.float32)
    assert api.math.clip(x, max=2).tolist() == [2, 1, 2]
    assert api.tensor.unique(x).counts.tolist() == [1, 2]
    one, zero = np.ones(3, np.float32), np.zeros(3, np.float32)
    assert api.nn.batch_normalization(x[None], one, zero, zero, one).running_mean is None


def test_lists_and_sequences(onnx_project):
    api = onnx_project.api
    parts = api.tensor.split(np.arange(5), 2, split=[1, 4])
    assert [part.tolist() for part in parts] == [[0], [1, 2, 3, 4]]
    sequence = api.sequence.sequence_construct(parts)
    assert api.sequence.sequence_at(sequence, -1).tolist() == [1, 2, 3, 4]
    with pytest.raises(api.InvalidArgumentError, match="Split"):
        api.tensor.split(np.arange(5), 3, split=[1, 4])
    with pytest.raises(api.InvalidArgumentError, match="Split"):
        api.tensor.split(np.arange(5), 2, split=[1, 2, 2])


def test_strings_and_dtypes_that_an_attr_chooses(onnx_project):
    api = onnx_project.api
    assert api.text.string_concat(["é", b"b"], "!").tolist() == ["é!".encode(), b"b!"]
    assert api.tensor.cast([1.5], to=6).dtype == np.int32
    assert api.raw_ops.ConstantOfShape(input=[2], value=np.int8([7])).tolist() == [7, 7]


def test_bad_input_is_an_invalid_argument(onnx_project):
    api = onnx_project.api
    with pytest.raises(api.InvalidArgumentError, match=r"^MatMul: "):
        api.math.mat_mul(np.ones((2, 3)), np.ones((2, 3)))
    with pytest.raises(TypeError, match=r"^Sin: "):
        api.math.sin(np.arange(3))
