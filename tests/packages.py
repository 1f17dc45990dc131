"""Fixtures that give a package: an optional library, or one that a test project generates."""

import contextlib
import importlib
import importlib.util
import sys

import pytest

from opwright_codegen import pipeline
from support import copy_fixture, require, write_project


def library(name):
    @pytest.fixture(scope="session", name=name.replace("dask.array", "da"))
    def fixture():
        require(importlib.util.find_spec(name.partition(".")[0]), f"{name} is not installed")
        return importlib.import_module(name)

    return fixture


_torch, _dask, _distributed = library("torch"), library("dask.array"), library("distributed")
_pandas, _jax = library("pandas"), library("jax")
_geometric = library("torch_geometric")


@contextlib.contextmanager
def generated_package(folder, name):
    pipeline.generate(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.syspath_prepend(folder / "generated/python")
        yield importlib.import_module(name)
    for module in [module for module in sys.modules if module.startswith(name)]:
        del sys.modules[module]


def project(name):
    @pytest.fixture(scope="module", name=name)
    def fixture(tmp_path_factory):
        folder = copy_fixture(name, tmp_path_factory.mktemp(name))
        with (folder / "opwright.yaml").open("a") as settings:
            settings.write("targets: python\n")
        with generated_package(folder, name) as package:
            yield package

    return fixture


_awkward, _newlib = project("awkward"), project("newlib")
_reach, _theirs = project("reach"), project("theirs")


@pytest.fixture(scope="module")
def own_package(request, tmp_path_factory):
    """The package of the test module's `SPEC` and `KERNELS`, and the module of those kernels."""
    module = request.module
    name = module.__name__.rpartition("test_")[2]
    settings = f"targets: [python]\n{module.SETTINGS}"
    folder = tmp_path_factory.mktemp(name)
    write_project(folder, module.SPEC, module.KERNELS, name=name, settings=settings)
    with generated_package(folder, name) as package:
        yield package, importlib.import_module(f"{name}_kernels")


@pytest.fixture(scope="module")
def reference_backend():
    """The adapters are the same on every backend, and this one compiles nothing."""
    from opwright_runtime._core.registry import load_ops

    with pytest.MonkeyPatch.context() as patch:
        for op in load_ops("opwright").values():
            state = vars(op.on("numpy")) | {"call": op._call_generally}
            patch.setattr(op, "__dict__", state)
        yield
