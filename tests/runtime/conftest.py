import importlib
import sys

import pytest

from opwright_codegen import pipeline
from support import copy_fixture, write_project


def generated_package(name, tmp_path_factory):
    folder = copy_fixture(name, tmp_path_factory.mktemp(name))
    with (folder / "opwright.yaml").open("a") as settings:
        settings.write("targets: python\n")
    pipeline.generate(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.syspath_prepend(folder / "generated/python")
        yield importlib.import_module(name)
    for module in [module for module in sys.modules if module.startswith(name)]:
        del sys.modules[module]


@pytest.fixture(scope="module")
def reach(tmp_path_factory):
    yield from generated_package("reach", tmp_path_factory)


@pytest.fixture(scope="module")
def newlib(tmp_path_factory):
    yield from generated_package("newlib", tmp_path_factory)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    yield from generated_package("awkward", tmp_path_factory)


@pytest.fixture(scope="module")
def own_package(request, tmp_path_factory):
    """The package of the test module's `SPEC` and `KERNELS`, and the module of those kernels."""
    module = request.module
    name = module.__name__.rpartition("test_")[2]
    settings = f"targets: [python]\n{module.SETTINGS}"
    folder = tmp_path_factory.mktemp(name)
    pipeline.generate(
        write_project(folder, module.SPEC, module.KERNELS, name=name, settings=settings)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.syspath_prepend(folder / "generated/python")
        yield importlib.import_module(name), importlib.import_module(f"{name}_kernels")
    for loaded in [x for x in sys.modules if x.startswith(name)]:
        del sys.modules[loaded]
