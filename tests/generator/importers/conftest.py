"""Two projects, each made by the commands that docs/importing.md shows."""

import importlib
import importlib.util
import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from generator.importers.commands import REGISTRY, SNIPPETS, shell
from opwright_codegen import pipeline
from opwright_codegen.model import Project
from support import require


class Imported(NamedTuple):
    folder: Path
    output: str  # that of the import alone
    project: Project
    api: object  # the generated Python package


def _import(script, folder):
    output = shell(script, folder.parent).rstrip().rpartition("\n")[0]
    project = pipeline.load(folder).project
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [str(folder), str(project.folder("python")), *sys.path])
        yield Imported(folder, output, project, importlib.import_module(folder.name))


@pytest.fixture(scope="session")
def garden(tmp_path_factory):
    """From the small registry beside this file."""
    parent = shutil.copytree(REGISTRY, tmp_path_factory.mktemp("tensorflow") / "registry")
    yield from _import(SNIPPETS["tensorflow.sh"], parent / "tfops")


@pytest.fixture(scope="session")
def onnx_project(tmp_path_factory):
    require(importlib.util.find_spec("onnx"), "onnx is not installed")
    yield from _import(SNIPPETS["onnx.sh"], tmp_path_factory.mktemp("onnx") / "nnops")
