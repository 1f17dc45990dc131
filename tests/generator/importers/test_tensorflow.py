import inspect
import math

import numpy as np
import pytest

from opwright_codegen.model import ShapeValue, Tensor
from opwright_runtime.language import dtypes


def by_name(items):
    return {item.name: item for item in items}


def test_the_report_accounts_for_everything(garden):
    report = (garden.folder / "import-report.txt").read_text()
    assert garden.output.splitlines()[-1] == "Imported 7 of 10 ops; 3 left out."
    for text in (garden.output, report):
        for expected in [
            "_Compost: '_Compost' is not a name",
            "Weigh: DT_INT4 is not a dtype here",
            "Label: 'rowId' and 'row_id'",
            "Prune: its Java class is trees.Prune, since PruneRoots has trees.Cut",
            "Prune: its attr index is index_",
            "Shed>Lock: the op is ShedLock",
            "ops that the registry lacks\n    Mow\n",
            "arguments that the op lacks\n    Water.hose\n",
            "since DT_VARIANT is not a dtype here\n    GraftV2.T\n",
            "only some of an op's names\n    Join\n",
            "is_stateful, which is for TensorFlow's runtime\n    Harvest\n",
            "share memory here\n    Water.wet\n",
        ]:
            assert expected in text


def test_a_spec_reads_as_if_written_by_hand(garden):
    assert (
        (garden.folder / "opdefs/trees/fruit/GraftV2.yaml").read_text()
        == r"""ops:
  GraftV2:
    group: trees.fruit
    summary: Joins shoots into one plant.
    description: |-
      The plant has $\sum_i n_i$ buds.

      ```
      \\(code\\) stays
      ```
    types:
      T: [float16, float32, qint8]
      Tside: {one_of: [int32, int64], default: int32}
    inputs:
      shoots:
        type: list(T)
        length: N
        doc: |-
          The shoots, which agree in all but `axis`.
          ENDLESS ones too: "quotes", \n and # stay as they are. */ <b>
      axis:
        type: Tside
        doc: Where they meet.
    attrs:
      N: {type: int, values: [N >= 2]}
    outputs:
      plant: {type: T}
    java: {name: Graft, aliases: [core.Join]}
"""
    )


def test_every_kind_of_attr_keeps_its_default(garden):
    water, harvest = (by_name(garden.project.op(x).attrs) for x in ("Water", "Harvest"))
    assert {name: attr.default for name, attr in water.items()} == {
        "litres": 0.0001,
        "limit": -math.inf,
        "tepid": True,
        "can": "no",
        "days": (1, 3),
        "plot": ShapeValue(()),
        "colour": Tensor("uint8", (3,), (9, 200, 200), pinned=True),
    }
    assert water["can"].one_of == ("no", "1e3", "", "café")
    assert harvest["crop_shapes"].default == (ShapeValue((-1, 3)), ShapeValue(None))
    assert (harvest["pick"].type, harvest["sorters"].default) == ("function", ())
    assert harvest["Tcrops"].dtypes == dtypes.ALL


def test_every_kind_of_argument(garden):
    project = garden.project
    harvest = project.op("Harvest")
    forms = [(x.opaque, x.form) for x in (*harvest.inputs, *harvest.outputs)]
    assert forms == [
        ("Resource", "single"),
        (None, "mixed"),
        (None, "mixed"),
        ("Variant", "single"),
    ]
    assert [x.name for x in harvest.parameters] == ["pick", "Tcrops", "sorters", "crop_shapes"]
    assert project.op("Water").inputs[0].reference
    assert project.op("PruneRoots").outputs[0].length == "count"


def test_later_folders_overlay_earlier_ones(garden):
    op = garden.project.op
    assert op("Water").description == "At dawn.\nGently.\nNot the leaves."
    assert (op("Prune").summary, op("Prune").inputs[0].doc) == (
        "Cuts a plant back.",
        "What to cut.",
    )
    assert op("Graft").deprecated == "Use GraftV2"
    assert op("PruneRoots").deprecated == "Leave the roots alone."


def test_java_classes_follow_endpoints_and_visibility(garden):
    root = garden.folder / "generated/java/com/example/tfops/op"
    classes = {path.relative_to(root).as_posix() for path in root.glob("*/**/*.java")}
    names = ["core/Harvest", "core/Join", "core/ShedLock", "core/Water"]
    names += ["trees/Cut", "trees/Prune", "trees/fruit/Graft"]
    assert classes == {f"{name}.java" for name in names}
    assert '"PruneRoots"' in (root / "trees/Cut.java").read_text()
    index = (root / "Ops.java").read_text()
    assert " water(" in index
    assert " harvest(" not in index


def test_python_has_every_op_and_checks_its_calls(garden):
    api = garden.api
    assert list(inspect.signature(api.trees.fruit.graft_v2).parameters) == ["shoots", "axis"]
    assert hasattr(api.core, "graft")
    assert not hasattr(api.core, "harvest")
    shoot = np.ones(2, np.float32)
    with pytest.raises(api.InvalidArgumentError, match="N >= 2"):
        api.raw_ops.GraftV2(shoots=[shoot], axis=0)
    with pytest.raises(api.InvalidArgumentError, match=r"len\(Ttools\) >= 1"):
        api.raw_ops.Harvest(bed=object(), tools=[], pick=print, Tcrops=[])
    with pytest.raises(NotImplementedError, match="GraftV2 has no kernel"):
        api.raw_ops.GraftV2(shoots=[shoot, shoot], axis=0)
