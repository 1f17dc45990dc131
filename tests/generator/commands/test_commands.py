"""`init`, `test`, `schema` and `generate --watch`."""

import json
import pkgutil
import signal
import subprocess
import sys

import jsonschema
import pytest
import yaml

from opwright_codegen import commands
from opwright_codegen.cli import main
from opwright_codegen.languages.registry import LANGUAGES
from opwright_codegen.reader import keys
from opwright_codegen.reader.schema import json_schema
from support import FIXTURES, ROOT, opwright, write_project


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_new_project_passes_until_a_number_changes(tmp_path):
    folder = tmp_path / "my-lib"
    assert main(["init", str(folder)]) == 0
    done = opwright("test", "--language", "python", cwd=folder)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "2 passed, 0 failed")

    edit(folder / "opdefs/signal.yaml", "[6, 9]", "[6, 9.01]")
    done = opwright("test", "--language", "python", cwd=folder)
    assert done.returncode == 1
    assert done.stdout.startswith(
        "opdefs/signal.yaml:26:9: MovingSum failed: Python (numpy)\n"
        "  sums:\n    expected [6.0, 9.01]\n    actual   [6.0, 9.0]\n"
    )


def test_a_language_that_is_not_generated_does_not_pass(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(write_project(tmp_path, "ops: {}", settings="targets: [python]"))
    assert main(["test", "--language", "java"]) == 1
    assert "'java' is not among the targets" in capsys.readouterr().err


def test_init_overwrites_nothing(tmp_path, capsys):
    (tmp_path / "pyproject.toml").write_text("mine")
    assert main(["init", str(tmp_path), "--name", "demo"]) == 1
    assert "pyproject.toml: error: this exists" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize("name", ["numpy", "json", "opwright", "test", "3d ops"])
def test_init_refuses_a_name_that_cannot_work(tmp_path, capsys, name):
    assert main(["init", str(tmp_path / name)]) == 1
    assert "--name" in capsys.readouterr().err


FAULTS = {
    "absent": "cannot load demo_kernels:absent",
    "arity": "demo_kernels:arity must take (x, *, k)",
    "shape": "y has shape (1,), but must be (n), where n = 2 (from x)",
    "dtype": "y has dtype int64, but must be float32",
    "count": "must be an array",
    "raises": "ZeroDivisionError",
    "exits": "SystemExit: 0",
}


def test_faulty_kernels_are_reported(tmp_path):
    spec = f"""
        ops:
          Has_$fault:
            family: [{", ".join(f"{{fault: {name}}}" for name in FAULTS)}]
            summary: S.
            inputs: {{x: {{type: float32, shape: (n)}}}}
            attrs: {{k: {{type: int, default: 1}}}}
            outputs: {{y: {{type: float32, shape: (n)}}}}
            kernel: demo_kernels:$fault
            examples: [{{args: {{x: [1, 2]}}}}]
          Bare:
            summary: S.
    """
    kernels = """
        arity = lambda x: x
        shape = lambda x, k: x[:1]
        dtype = lambda x, k: x.astype("int64")
        count = lambda x, k: None
        raises = lambda x, k: 1 // 0
        exits = lambda x, k: __import__("sys").exit(0)
    """
    done = opwright("test", cwd=write_project(tmp_path, spec, kernels, settings="targets: python"))
    for message in [*FAULTS.values(), "opdefs/ops.yaml:10:3: Bare failed", "0 passed, 8 failed"]:
        assert message in done.stdout
    assert done.returncode == 1


def test_watch_follows_saves_through_a_mistake(tmp_path):
    write_project(tmp_path, "ops: {A: {summary: One.}}", settings="targets: python")
    command = [sys.executable, "-m", "opwright_codegen", "generate", "--watch"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=tmp_path, **pipes) as watcher:
        try:
            assert watcher.stdout.readline().startswith("1 op")
            edit(tmp_path / "opdefs/ops.yaml", "summary", "sumary")
            assert "did you mean 'summary'?" in watcher.stdout.readline()
            watcher.stdout.readline()
            edit(tmp_path / "opdefs/ops.yaml", "sumary: One", "summary: Two")
            assert "2 written" in watcher.stdout.readline()
        finally:
            watcher.send_signal(signal.SIGTERM)
    assert "Two." in (tmp_path / "generated/python/demo/core.py").read_text()


def test_the_schemas_accept_our_files_and_refuse_a_misspelt_key():
    spec, project = (json.loads(json_schema(section)) for section in (keys.SPEC, keys.PROJECT))
    jsonschema.Draft7Validator.check_schema(spec)
    specs, projects = jsonschema.Draft7Validator(spec), jsonschema.Draft7Validator(project)
    for folder in [ROOT, FIXTURES / "reach", FIXTURES / "awkward", FIXTURES / "newlib"]:
        projects.validate(yaml.safe_load((folder / "opwright.yaml").read_bytes()))
        for path in (folder / "opdefs").glob("*.yaml"):
            specs.validate(yaml.load(path.read_bytes(), yaml.CSafeLoader))
    assert not specs.is_valid({"ops": {"A": {"summary": "S.", "descripton": "D."}}})
    assert not specs.is_valid({"ops": {"A": {"summary": "S.", "inputs": {"x": {}}}}})


def test_every_key_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    sections = [value for value in vars(keys).values() if isinstance(value, keys.Section)]
    names = {name for section in sections for name in section.keys}
    names.update(name for plugin in LANGUAGES.values() for name in plugin.options)
    assert [name for name in names if f"`{name}`" not in manual and f"{name}:" not in manual] == []


@pytest.mark.parametrize("command", [x.name for x in pkgutil.iter_modules(commands.__path__)])
def test_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command.rstrip("_"), "--help"])
    assert capsys.readouterr().out.startswith(f"usage: opwright {command.rstrip('_')}")


def test_version_and_a_folder_with_no_project(tmp_path):
    assert opwright("--version").stdout.startswith("opwright 0.")
    done = opwright("generate", cwd=tmp_path)
    assert (done.returncode, "there is no opwright.yaml" in done.stderr) == (1, True)
    assert "\033" not in done.stderr


def test_a_build_outside_a_project_points_to_the_librarys_sources(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["build", "java"]) == 1
    assert 'javac -sourcepath "$(opwright paths java' in capsys.readouterr().err
