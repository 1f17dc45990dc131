"""The example project `arrays`, against NumPy and the standard's strict implementation."""

import doctest
import importlib
import inspect
import shutil
import subprocess
import sys
import venv
import warnings
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path

import array_api_strict as strict
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.array_api import make_strategies_namespace

from opwright_codegen import pipeline
from support import ROOT, opwright, require, require_tool

pytestmark = pytest.mark.skipif(
    np.lib.NumpyVersion(np.__version__) < "2.3.0", reason="the example needs NumPy 2.3"
)
VERSION = "2025.12"
FROM_NUMPY = {
    *("arange", "asarray", "empty", "empty_like", "eye", "from_dlpack", "full", "full_like"),
    *("linspace", "ones", "ones_like", "zeros", "zeros_like"),
    *("broadcast_shapes", "can_cast", "finfo", "iinfo", "isdtype", "result_type"),
}
MODULES = {"": strict, "linalg.": strict.linalg, "fft.": strict.fft}
GENERATED = sorted(
    {
        prefix + name
        for prefix, module in MODULES.items()
        for name in module.__all__
        if inspect.isfunction(getattr(module, name)) and "flags" not in name
    }
    - {"__array_namespace_info__"}
    - FROM_NUMPY
    | {"linalg.eig", "linalg.eigvals"}  # The strict implementation's `__all__` lacks these.
)
DTYPES = list(strict.__array_namespace_info__().dtypes())
# Where the two differ: for bounds of another dtype, for complex infinities, and in order.
# The strict `isin` ignores `invert`.
LIKE_NUMPY = {"clip", "sign", "unique_values", "isin"}
# NumPy's `pinv` has another default tolerance, and its `solve` widens a mix of ints and floats.
# Its eigenvalues are real whenever they can be.
LIKE_THE_STANDARD = {"linalg.pinv", "linalg.solve", "linalg.eig", "linalg.eigvals"}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("array-api") / "project"
    ignore = shutil.ignore_patterns("generated", "__pycache__")
    shutil.copytree(ROOT / "examples" / "array-api", folder, ignore=ignore)
    pipeline.generate(folder)
    return folder


@pytest.fixture(scope="module")
def xp(project):
    with pytest.MonkeyPatch.context() as patch, strict.ArrayAPIStrictFlags(api_version=VERSION):
        patch.syspath_prepend(project)
        patch.syspath_prepend(project / "generated" / "python")
        yield importlib.import_module("arrays")


def parameters(function):
    each = inspect.signature(function).parameters.values()
    # The strict implementation marks a `device` that was left out. The standard says None.
    return [(x.name, x.kind, None if x.name == "device" else x.default) for x in each]


def test_it_is_a_whole_namespace_with_the_standards_parameters(xp):
    assert xp.__array_api_version__ == VERSION
    for name in GENERATED:
        function = attrgetter(name)(xp)
        assert function.__module__.startswith("arrays."), name
        assert parameters(function) == parameters(attrgetter(name)(strict)), name
    assert len({attrgetter(name)(xp) for name in GENERATED}) == 151
    for name in [*FROM_NUMPY, *DTYPES, "e", "inf", "nan", "newaxis", "pi"]:
        assert getattr(xp, name) is getattr(np, name)
    assert xp.__array_namespace_info__().devices() == ("cpu",)
    assert not {"det", "ifft"} & set(dir(xp))
    assert type(xp.unique_counts([1])).__name__ == "UniqueCountsResult"


class Call:
    """Draws arguments by their names, so that they often suit each other but not always."""

    def __init__(self, name, random):
        self.module, _, self.name = name.rpartition(".")
        self.random = random
        names = inspect.signature(attrgetter(name)(strict)).parameters.keys()
        needs_axis = self.module or names & {"axis", "source", "k"}
        rank = self.some(1 if needs_axis else 0, 1, 2, 2, 2, 3)
        sides = [self.some(1, 2, 3, 3)] * 6 + [1, 2, 4] + [0] * (self.module != "fft")
        self.shape = [self.some(*sides) for _ in range(rank)]
        self.dtype = self.some(*DTYPES)

    def some(self, *choices):
        return self.random.choice(choices)

    def array(self, shape=None, dtype=None):
        dtype = np.dtype(dtype or self.some(self.dtype, self.dtype, self.some(*DTYPES)))
        if shape is None:
            stretched = [self.some(size, size, 1) for size in self.shape[self.some(0, 1) :]]
            shape = self.some(self.shape, self.shape, stretched, self.shape[:1])
        values = [0, 1, 2, 3, -1, -2, 100]
        if dtype.kind in "fc":
            values += [0.5, -0.0]
            if not self.module:  # LAPACK may never return from these
                values += self.some([], [], [np.inf, -np.inf, np.nan])
        if dtype.kind == "c":
            values += [1j, 2 - 3j]
        generator = np.random.default_rng(self.random.randrange(2**16))
        return np.asarray(generator.choice(values, shape)).astype(dtype)

    def axis(self):
        return self.random.randint(-len(self.shape), max(len(self.shape) - 1, 0))

    def axes(self):
        count = self.some(len(self.shape), self.random.randint(0, len(self.shape)))
        chosen = self.random.sample(range(len(self.shape)), count)
        return tuple(axis - self.some(0, len(self.shape)) for axis in chosen)

    def argument(self, parameter):
        some, small = self.some, lambda: self.random.randint(0, 3)
        takes = str(parameter.annotation)
        match self.name, parameter.name:
            case "cross", "axis":
                return some(-1, -1, -2)
            case "cross", "x1" | "x2":
                return self.array([*self.shape[some(0, 1) : -1], 3])
            case "vecdot", "x2":
                return self.array([some(size, size, 1) for size in self.shape])
            case "clip", "min" | "max":
                return some(self.array(), 2, 0.5)
            case "diff", "prepend" | "append":
                return self.array(self.shape, self.dtype)
            case "fftfreq" | "rfftfreq", "n":
                return small() + 1
            case "cholesky", "x":
                return np.eye(3, dtype=self.dtype) * self.array([*self.shape[2:], 1, 1])
            case "outer" | "searchsorted", "x1":
                return np.sort(self.array([3]))
            case "outer", "x2":
                return self.array([2])
            case "meshgrid", "arrays":
                return [self.array([some(0, 1, 2, 3)]) for _ in range(some(0, 1, 2, 3))]
            case "tensordot", "axes":
                return some(0, 1, 2, (axes := self.axes(), axes))
            case "broadcast_to", "shape":
                return (*some([], [2]), *(some(2, 1) if n == 1 else n for n in self.shape))
            case "matrix_norm", "ord":
                return some("fro", "nuc", 1, -1, 2, np.inf)
            case _, "x" | "x1":
                return self.array(self.shape, self.dtype)
            case _, "x2":
                scalars = [some(True, 2, -1, 0.5, 1j, 1000)] * ("|" in takes)
                return some(self.array(), self.array(), *scalars)
            case _, "arrays":
                return [self.array(some(self.shape, None)) for _ in range(some(1, 2, 3))]
            case _, "condition":
                return self.array(dtype="bool")
            case _, "indices":
                return self.array(some([2], self.shape), "int64") % 2 - 1
            case _, "repeats":
                return some(small(), self.array(self.shape[:1], "int32") % 3)
            case _, "sorter":
                return np.arange(3)
            case _, "rtol":
                return some(None, 0.3, np.full(self.shape[:-2], 0.3))
            case _, "axis" | "source" | "destination":
                others = [self.axes()] * ("tuple[" in takes) + [None] * ("None" in takes)
                return some(self.axis(), *others)
            case _, "axes":
                return self.axes() or (-1,)
            case _, "shape":
                return some((-1,), (1, -1), tuple(self.shape[::-1]))
            case _, "s":
                return tuple(some(-1, 1, 2, 5) for _ in some(self.shape, [0]))
            case _, "repetitions":
                return tuple(small() for _ in range(small()))
            case _, "shift":
                return some(-small(), (small(), small()))
            case _, "n" | "k" | "offset" | "correction":
                return small() - 1
            case _, "ord" | "d":
                return some(1, 2, 0.5, -1, np.inf)
            case _, "dtype":
                return np.dtype(some("float32", some(*DTYPES)))
            case _, "device":
                return None
        choices = {
            "norm": ["backward", "ortho", "forward"],
            "side": ["left", "right"],
            "mode": ["reduced", "complete"],
            "indexing": ["xy", "ij"],
            "stable": [True],
        }
        return some(*choices.get(parameter.name, [True, False]))

    def arguments(self, function):
        positional, keywords = [], {}
        for x in inspect.signature(function).parameters.values():
            if x.kind is x.VAR_POSITIONAL:
                positional += self.argument(x)
            elif x.default is x.empty:
                positional.append(self.argument(x))
            elif self.some(True, False):
                keywords[x.name] = self.argument(x)
        return positional, keywords


def as_strict(value):
    if isinstance(value, list):
        return [as_strict(item) for item in value]
    if isinstance(value, np.dtype):
        return getattr(strict, value.name)
    return strict.asarray(value) if isinstance(value, np.ndarray) else value


def outcome(module, name, positional, keywords):
    if module is strict:
        positional, keywords = as_strict(positional), {k: as_strict(v) for k, v in keywords.items()}
    try:
        with warnings.catch_warnings(action="ignore"):
            return attrgetter(name)(module)(*positional, **keywords)
    except (TypeError, ValueError, IndexError, ArithmeticError, AttributeError) as error:
        return error


def assert_same(actual, expected):
    if isinstance(expected, tuple | list):
        assert isinstance(actual, tuple) and isinstance(expected, tuple)
        assert getattr(actual, "_fields", ()) == getattr(expected, "_fields", ())
        for pair in zip(actual, expected, strict=True):
            assert_same(*pair)
        return
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if actual.dtype.kind in "fc":
        np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)
    else:
        np.testing.assert_array_equal(actual, expected)


def compare(xp, name, random):
    """Make one call in each library, and say whether ours took it."""
    arguments = Call(name, random).arguments(attrgetter(name)(strict))
    ours, standard, numpys = (outcome(module, name, *arguments) for module in (xp, strict, np))
    takes, standard_takes, numpy_takes = (
        not isinstance(x, Exception) for x in (ours, standard, numpys)
    )
    try:
        assert takes or not standard_takes
        if standard_takes and not (numpy_takes and name in LIKE_NUMPY):
            assert_same(ours, standard)
        if takes and numpy_takes and name not in LIKE_THE_STANDARD:
            assert_same(ours, numpys)
    except AssertionError as error:
        error.add_note(f"{name} with {arguments} gave {ours!r}")
        raise
    return takes


def compare_often(xp, name, count):
    taken = []

    @settings(max_examples=count)
    @given(st.randoms(use_true_random=True))
    def check(random):
        taken.append(compare(xp, name, random))

    check()
    return sum(taken) / len(taken)


def test_results_are_the_standards_and_numpys(xp):
    assert np.mean([compare_often(xp, name, 10) for name in GENERATED]) > 0.6


@pytest.mark.slow
@pytest.mark.parametrize("name", GENERATED)
def test_results_are_the_standards_and_numpys_in_many_calls(xp, name):
    assert compare_often(xp, name, 100) > 0.1


@given(st.data())
def test_hypothesis_makes_arrays_with_it(xp, data):
    strategies = make_strategies_namespace(xp, api_version=VERSION)
    shapes = strategies.array_shapes(min_dims=0, min_side=0)
    x = data.draw(strategies.arrays(strategies.scalar_dtypes(), shapes))
    assert type(x) is np.ndarray
    assert x.flags.writeable


def test_errors_have_the_classes_that_callers_catch(xp):
    x = xp.zeros((2, 2))
    for error, call in [
        (IndexError, lambda: xp.expand_dims(x, 3)),
        (IndexError, lambda: xp.sum(x, axis=-3)),
        (IndexError, lambda: xp.take(x, [2], axis=0)),
        (ValueError, lambda: xp.squeeze(x, 0)),
        (ValueError, lambda: xp.reshape(x[::-1], (4,), copy=False)),
        (ValueError, lambda: xp.fft.irfft(x[:, :0], n=2)),  # NumPy would give unset memory
        (TypeError, lambda: xp.bitwise_and(x, 1)),
        (xp.linalg.LinAlgError, lambda: xp.linalg.inv(x)),
    ]:
        with pytest.raises(error):
            call()


def test_views_and_copies(xp):
    x = xp.ones((2, 2))
    assert xp.astype(x, x.dtype, copy=False) is x
    for view in (xp.reshape(x, (4,)), xp.matrix_transpose(x), xp.real(x), *xp.unstack(x)):
        assert np.shares_memory(view, x)
        assert view.flags.writeable
    for copy in (xp.astype(x, x.dtype), xp.reshape(x, (4,), copy=True), xp.diff(x, n=0)):
        assert not np.shares_memory(copy, x)


def test_what_the_standard_has_and_numpy_does_not(xp):
    zeros = xp.sort([0.0, -0.0, 1.0], descending=True)
    assert xp.signbit(zeros).tolist() == [False, False, True]
    assert xp.fft.rfftfreq(4, dtype=xp.float32).dtype == xp.float32
    nearly_singular = xp.asarray([[1, 0], [0, 1e-10]], dtype=xp.float32)
    assert xp.linalg.pinv(nearly_singular).tolist() == [[1, 0], [0, 0]]


def test_comparisons_are_exact(xp):
    assert xp.less(xp.int8(127), 1000)
    assert xp.less(xp.int64(2**63 - 1), xp.uint64(2**63))
    assert xp.clip(xp.int8(5), -1000, 1000).dtype == xp.int8
    assert xp.clip(xp.int8(5), xp.uint16(0), xp.float32(9)).dtype == xp.float32


def test_its_readme_is_true(xp, project):
    results = doctest.testfile(str(project / "README.md"), module_relative=False)
    assert results.attempted and not results.failed


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
def test_it_passes_strict_mypy(project):
    checked = ["generated/python/arrays", "arrays_kernels.py"]
    config = ROOT / "pyproject.toml"  # which spares it reading PyTorch and JAX
    run(sys.executable, "-m", "mypy", "--strict", "--config-file", config, *checked, cwd=project)


@pytest.mark.slow
def test_its_wheel_works_beside_numpy_alone(project, tmp_path):
    require(find_spec("hatchling"), "hatchling is not installed")
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=project)
    venv.create(tmp_path / "env", symlinks=True)
    python = tmp_path / "env" / "bin" / "python"
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    for path in Path(np.__file__).parents[1].glob("numpy*"):
        (packages / path.name).symlink_to(path)
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(*pip, "install", "--no-index", *tmp_path.glob("*.whl"), cwd=tmp_path)
    script = "import arrays; print(arrays.sort(arrays.add([1, 3], 1), descending=True))"
    assert run(python, "-I", "-c", script, cwd=tmp_path) == "[4 2]\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("language", "tool"), [("python", None), ("java", "javac"), ("cpp", "g++")]
)
def test_its_examples_run(project, language, tool):
    if tool:
        require_tool(tool)
    ops = pipeline.load(project).project.ops
    assert all(op.examples for op in ops)
    done = opwright("test", "--language", language, "--cases", 0, cwd=project)
    count = sum(len(op.examples) for op in ops)
    assert done.stdout.endswith(f"\n{count} passed, 0 failed\n"), done.stdout + done.stderr
