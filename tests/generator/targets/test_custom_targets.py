"""Targets of a project's own, and overrides of the built-in templates."""

import dataclasses
import json
import re

import pytest

from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.languages.target import File
from opwright_codegen.rendering import resources, sandbox
from opwright_codegen.rendering.templates import Renderer
from opwright_codegen.targets.custom import view
from support import ROOT, copy_fixture, opwright, write_project

PAGE = (ROOT / "docs" / "targets.md").read_text(encoding="utf-8")
SPEC = """
ops:
  AddOne: {group: math.basic, summary: Adds one., inputs: {x: {type: int32}}}
  Negate: {group: math.basic, summary: "{{ 1 + 1 }}", deprecated: Subtract.}
  Sort: {group: order, summary: Sorts.}
"""


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())


def project(folder, templates, target="mine"):
    write_project(folder, SPEC, settings=f"targets:\n  {target}: {{templates: t, output: out}}")
    write_files(folder / "t", templates)
    return folder


def render(folder):
    return {path: data.decode() for path, data in pipeline.render(pipeline.load(folder)).items()}


def failure(folder):
    with pytest.raises(UserError) as caught:
        pipeline.generate(folder)
    assert not (folder / "out").exists()
    return str(caught.value)


def test_files_per_op_group_and_project(tmp_path):
    templates = {
        "op.jinja": "{# each op: {{ group.name }}/{{ op.name | snake_case }} #}\n{{ op.summary }}",
        "group.jinja": "\ufeff{# each group: {{ group.name }}.txt #}\r\n{{ group.ops | length }}",
        "some.jinja": "{# each op: {{ op.name if op.deprecated }} #}\n{{ op.deprecated }}",
        "once.jinja": "{# once: {{ project.name }}.v #}\n{% include '_parts/v.jinja' %}",
        "deep/__init__.py.jinja": "",
        "_parts/v.jinja": "{{ project.version }}",
        "README.md": "{{ not a template",
        ".op.jinja.swp": b"\xff",
        "op.jinja~": "",
    }
    assert render(project(tmp_path, templates)) == {
        "out/math.basic/add_one": "Adds one.",
        "out/math.basic/negate": "{{ 1 + 1 }}",
        "out/order/sort": "Sorts.",
        "out/math.basic.txt": "2",
        "out/order.txt": "1",
        "out/Negate": "Subtract.",
        "out/demo.v": "0.1.0",
        "out/deep/__init__.py": "",
    }


def test_a_removed_template_takes_its_files_with_it(tmp_path):
    project(tmp_path, {"a.jinja": "a", "b.jinja": "b"})
    pipeline.generate(tmp_path)
    (tmp_path / "t" / "b.jinja").unlink()
    pipeline.generate(tmp_path)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["a"]


@pytest.mark.parametrize(
    ("path", "problem"),
    [
        ("../{{ op.name }}", "leaves the target's folder"),
        ("a/../../{{ op.name }}", "leaves the target's folder"),
        ("/{{ op.name }}", "leaves the target's folder"),
        ("..\\{{ op.name }}", "not every file system allows"),
        ("C:{{ op.name }}", "not every file system allows"),
        ("{{ op.name }}/", "not every file system allows"),
        ("{{ op.name }}{{ '\\n' }}x", "not every file system allows"),
        ("{{ op.name * 100 }}", "not every file system allows"),
        ("{{ op.group }}", "for Negate collides with that of x.jinja for AddOne"),
        ("{{ 'a' if op.inputs else 'A' }}", "collides"),
        ("{{ 'a' if op.inputs else 'a/' ~ op.name }}", "collides"),
        ("{{ 'a/b' if op.inputs else 'a' }}", "for Negate collides"),
        ("{{ op.nme }}", "Op has no field 'nme'; did you mean 'name'?"),
        ("{{ op.name", "unexpected end of template"),
    ],
)
def test_bad_paths(tmp_path, path, problem):
    message = failure(project(tmp_path, {"x.jinja": f"{{# each op: {path} #}}\n"}))
    assert message.startswith("t/x.jinja:1:")
    assert problem in message


@pytest.mark.parametrize(
    ("text", "start"),
    [
        ("\n\n{% for %}", "t/x.jinja:3: error: Expected an expression"),
        ("\n{{ op }}", "t/x.jinja:2: error: 'op' is undefined"),
        ("\n{{ project.nme }}", "t/x.jinja:2: error: Project has no field 'nme'; did you"),
        ("\n{{ 1 | shout }}", "t/x.jinja:2: error: No filter named 'shout'"),
        ("\n{{ nothing | snake_case }}", "t/x.jinja:2: error: 'nothing' is undefined"),
        ("\n{{ nothing | json }}", "t/x.jinja:2: error: 'nothing' is undefined"),
        ("\n{{ 1 // project.ops[2].inputs | length }}", "t/x.jinja:2: error: ZeroDivisionError"),
        ("\n{% include 'gone' %}", "t/x.jinja:2: error: there is no template 'gone'"),
        ("\n{% include '../opwright.yaml' %}", "t/x.jinja:2: error: there is no template"),
        ("\n{% include 'x.jinja' %}", "t/x.jinja:2: error: templates nest too deeply"),
        ("{% from '_m.jinja' import m %}{{ m() }}", "t/_m.jinja:3: error: 'lost' is undefined"),
        ("{% include '_broken.jinja' %}", "t/_broken.jinja:2: error: unexpected"),
        ("{# for each op: a #}", "t/x.jinja:1:1: error: write this line as {# each op"),
        (b"\n\xe9\n", "t/x.jinja:2: error: this is not UTF-8 text"),
        ("\n{{ project.__class__.__mro__ }}", "t/x.jinja:2: error: access to attribute"),
        ("\n{{ range.__globals__ }}", "t/x.jinja:2: error: access to attribute"),
    ],
)
def test_mistakes_name_their_file_and_line(tmp_path, text, start):
    helpers = {"_m.jinja": "{% macro m() %}\n\n{{ lost }}{% endmacro %}", "_broken.jinja": "\n{{ ]"}
    assert failure(project(tmp_path, {"x.jinja": text, **helpers})).startswith(start)


def test_templates_may_lie_outside_the_project(tmp_path):
    folder = write_project(tmp_path / "p", SPEC, settings="targets: {mine: {templates: ../t}}")
    write_files(tmp_path / "t", {"x.jinja": "\n{{ lost }}"})
    assert failure(folder).startswith("../t/x.jinja:2: error:")


@pytest.mark.parametrize("target", ["mine", "python"])
def test_a_missing_folder(tmp_path, target):
    result = opwright("generate", cwd=project(tmp_path, {}, target))
    assert result.returncode == 1
    assert result.stderr.startswith("opwright.yaml:4:3: error: there is no folder of templates")


def test_a_folder_with_nothing_to_render(tmp_path):
    assert "there is no template in 't'" in failure(project(tmp_path, {"_x.jinja": ""}))
    assert "t/x.j2:1:1: error: a template's name ends" in failure(project(tmp_path, {"x.j2": ""}))


def test_an_override_that_matches_nothing(tmp_path):
    message = failure(project(tmp_path, {"modul.py.jinja": ""}, "python"))
    assert message.startswith("t/modul.py.jinja:1:1: error: this overrides no template of python")
    assert "did you mean 'module.py.jinja'?" in message


def test_an_override_changes_only_its_own_files(tmp_path):
    before = render(project(tmp_path, {"_unused": ""}, "python"))
    write_files(tmp_path / "t", {"ops.py.jinja": "# Ours.\n{% extends 'builtin/ops.py.jinja' %}"})
    changed = "out/demo/_ops.py"
    assert render(tmp_path) == before | {changed: "# Ours.\n" + before[changed]}


def test_an_override_cannot_use_a_path_in_its_context(tmp_path):
    build = pipeline.load(project(tmp_path, {"py.typed.jinja": "{{ path.touch() }}"}, "python"))
    renderer = Renderer(build.project, build.project.targets["python"])
    with pytest.raises(UserError, match=r"t/py.typed.jinja:1: error: access to attribute 'touch'"):
        renderer.render(File("x", "py.typed.jinja", {"path": tmp_path / "made"}))
    assert not (tmp_path / "made").exists()


def test_every_built_in_template_can_be_wrapped(tmp_path):
    folder = copy_fixture("reach", tmp_path)
    before = render(folder)
    build, settings = pipeline.load(folder), "targets:\n"
    for name, target in build.targets.items():
        settings += f"  {name}: {{templates: t/{name}}}\n"
        used = {file.template for file in target.files()}
        assert all((resources.TEMPLATES / name / template).is_file() for template in used)
        write_files(folder / "t" / name, {x: f"{{% include 'builtin/{x}' %}}" for x in used})
    with (folder / "opwright.yaml").open("a") as file:
        file.write(settings)
    assert render(folder) == before


def test_the_view_is_plain_data(tmp_path):
    folder = copy_fixture("reach", tmp_path)
    with (folder / "opwright.yaml").open("a") as file:
        file.write("targets: {dump: {templates: t}}")
    write_files(folder / "t", {"all.jinja": "{{ project | json }}"})
    ops = {op["name"]: op for op in json.loads(render(folder)["generated/dump/all"])["ops"]}
    concat = {attr["name"]: (attr["implied"], attr["default"]) for attr in ops["Concat"]["attrs"]}
    assert concat == {"T": (True, None), "axis": (False, 0), "N": (True, None)}
    defaults = {attr["name"]: attr["default"] for attr in ops["Describe"]["attrs"]}
    assert (defaults["shape"], defaults["shapes"]) == ("unknown", [[1, -1], []])
    assert ops["Pick"]["inputs"][0] == {
        "name": "box",
        "doc": "",
        "variable": "type",
        "dtypes": ["float32", "float64"],
        "opaque": "Box",
        "is_list": False,
        "is_mixed": False,
        "length": None,
        "optional": False,
        "reference": False,
        "shape": "(n)",
        "values": [],
        **dict.fromkeys(["dtype_rule", "default", "present_if"]),
        **dict.fromkeys(["weak", "view", "or_scalar", "loose"], False),
    }


def test_the_page_lists_exactly_the_fields_of_the_view():
    listed = {
        (record, name)
        for record, names in re.findall(r"^\| ([A-Z]\w+) \| (`.*?) \|", PAGE, re.MULTILINE)
        for name in re.findall(r"`(\w+)`", names)
    }
    records = filter(dataclasses.is_dataclass, vars(view).values())
    assert listed == {(x.__name__, f.name) for x in records for f in dataclasses.fields(x)}


def test_the_filters_on_the_page(tmp_path):
    rows = re.findall(r"^\| `(.*) \\\| (\w+)(.*?)` \| `(.*?)` \|", PAGE, re.MULTILINE)
    assert {name for _, name, _, _ in rows} == set(sandbox.FILTERS)
    text = "".join(f"{{{{ {value} | {name}{rest} }}}}\n" for value, name, rest, _ in rows)
    assert render(project(tmp_path, {"x.jinja": text}))["out/x"].splitlines() == [
        row[-1] for row in rows
    ]


def test_the_project_on_the_page(tmp_path):
    files = dict(re.findall(r'```\w+ title="(.*?)"\n(.*?)```', PAGE, re.DOTALL))
    expected = files.pop("web/ops/select.d.ts")
    reference = (ROOT / "docs" / "specs.md").read_text(encoding="utf-8")
    files["opdefs/ops.yaml"] = re.search(r"(ops:\n  TopK:.*?)```", reference, re.DOTALL)[1]
    write_files(tmp_path, files)
    output = render(tmp_path)
    assert output["web/ops/select.d.ts"] == expected
    assert output["generated/python/geom/select.py"].startswith("# Copyright the authors of geom.")
    assert not any(path.startswith("generated/java") for path in output)
