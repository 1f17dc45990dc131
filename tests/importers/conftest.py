import importlib
import importlib.util
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from opwright_codegen import pipeline
from support import opwright, require

REGISTRY = Path(__file__).parent / "registry"


class Imported(NamedTuple):
    folder: Path
    output: str
    build: pipeline.Build
    api: object  # the generated Python package


def _import(folder, *arguments):
    finished = opwright("import", *arguments, "--out", folder)
    assert finished.returncode == 0, finished.stderr
    build = pipeline.generate(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", [str(folder), str(build.project.folder("python")), *sys.path])
        yield Imported(folder, finished.stdout, build, importlib.import_module(folder.name))


@pytest.fixture(scope="session")
def garden(tmp_path_factory):
    """The small registry beside this file, imported and generated."""
    overlays = ["--api-def", REGISTRY / "base_api", "--api-def", REGISTRY / "java_api"]
    folder = tmp_path_factory.mktemp("tensorflow") / "garden"
    yield from _import(folder, "tensorflow", "--ops", REGISTRY / "ops.pbtxt", *overlays)


@pytest.fixture(scope="session")
def onnx_project(tmp_path_factory):
    require(importlib.util.find_spec("onnx"), "onnx is not installed")
    yield from _import(tmp_path_factory.mktemp("onnx") / "nnops", "onnx")
