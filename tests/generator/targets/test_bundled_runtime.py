"""A package that carries its own runtime."""

import subprocess
import sys
import textwrap
from importlib.util import find_spec

import pytest

from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.packaging.scaffold import create_project
from support import opwright, require, write_project

SPEC = """
ops:
  Total:
    summary: Adds up the squares.
    group: runtime
    inputs: {x: {type: float64, shape: (n)}}
    outputs: {y: {type: float64, shape: ()}}
    kernel: NAME_kernels:total
    gradient: NAME_kernels:gradient
    combine: {over: n, by: sum}
    examples: [{args: {x: [1, 2]}, outputs: {y: 5}}]
"""
KERNELS = """
def total(x):
    from NAME.runtime import array_module

    return array_module(x).sum(x * x)

def gradient(y, *, x):
    return {"x": 2 * x * y}
"""


def project(folder, name, kernels=KERNELS, spec=SPEC):
    settings = "runtime: bundled\ntargets: [python]\n"
    texts = [text.replace("NAME", name) for text in (spec, kernels)]
    return write_project(folder / name, *texts, name=name, settings=settings)


def run_with(folders, script):
    for folder in folders:
        pipeline.generate(folder)
    paths = [str(path) for folder in folders for path in (folder, folder / "generated/python")]
    source = f"import sys; sys.path += {paths}\n" + textwrap.dedent(script)
    done = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_it_needs_only_numpy(tmp_path):
    script = """
    import numpy, pickle
    before = set(sys.modules)
    import one
    try:
        one.runtime_.total([[1.0]])
    except one.InvalidArgumentError as error:
        assert type(pickle.loads(pickle.dumps(error))) is type(error)
    print(one.runtime_.total([1.0, 2.0]))
    loaded = {x.partition(".")[0] for x in set(sys.modules) - before}
    # Python 3.15 leaves one module of its own out of that list.
    print(sorted(loaded - sys.stdlib_module_names - {"numpy", "_missing_stdlib_info"}))
    """
    assert run_with([project(tmp_path, "one")], script) == "5.0\n['one', 'one_kernels']\n"


@pytest.mark.slow
def test_two_of_them_and_our_library_share_a_process(tmp_path):
    require(find_spec("torch") and find_spec("dask"), "PyTorch and Dask are not installed")
    script = """
    import dask.array, torch
    import one, opwright, two

    def loss(x):
        return one.runtime_.total(opwright.math.segment_sum(x, [0, 0])) + two.runtime_.total(x)

    x = torch.tensor([1.0, 2.0], dtype=torch.float64, requires_grad=True)
    loss(x).backward()
    both = torch.compile(lambda x: one.runtime_.total(x) + two.runtime_.total(x), backend="eager")
    lazy = dask.array.ones(4, chunks=2)
    totals = dask.compute(one.runtime_.total(lazy), two.runtime_.total(lazy))
    print(x.grad.tolist(), both(x).item(), *totals)
    """
    folders = [project(tmp_path, "one"), project(tmp_path, "two")]
    assert run_with(folders, script) == "[8.0, 10.0] 10.0 4.0 4.0\n"


def test_a_kernel_that_needs_opwright_fails_the_test(tmp_path):
    folder = project(tmp_path, "one", KERNELS.replace("NAME.runtime", "opwright_runtime"))
    done = opwright("test", cwd=folder)
    assert done.returncode == 1
    assert "without opwright_runtime; its helpers are in one.runtime" in done.stdout


def test_a_spec_may_not_name_opwright(tmp_path):
    folder = project(tmp_path, "one", spec=SPEC.replace("NAME_kernels:total", "opwright:f"))
    with pytest.raises(UserError, match=r"ops.yaml:7:\d+: error: .*set 'runtime: installed'"):
        pipeline.load(folder)


@pytest.mark.parametrize(
    "setting",
    [
        "python: {exports: {Matrix: 'opwright_runtime:CSRMatrix'}}",
        "backends: {numpy: {primitives: 'opwright_kernels:PRIMITIVES'}}",
    ],
)
def test_the_project_file_may_not_name_opwright(tmp_path, setting):
    folder = project(tmp_path, "one")
    with (folder / "opwright.yaml").open("a") as file:
        file.write(f"\n{setting}\n")
    with pytest.raises(UserError, match="is installed without opwright_"):
        pipeline.load(folder)


def test_a_new_project_never_asks_an_index_for_opwright(tmp_path):
    create_project(tmp_path, "fresh")
    assert pipeline.load(tmp_path).project.bundles_runtime
    assert 'dependencies = ["numpy>=2.0"]' in (tmp_path / "pyproject.toml").read_text()
    workflow = (tmp_path / ".github/workflows/docs.yml").read_text()
    assert [line.strip() for line in workflow.splitlines() if "pip install" in line] == [
        'run: pip install "opwright[docs] @ ${SOURCE:?set the repository variable OPWRIGHT_SOURCE}"'
    ]
