"""An op's printed checks decide every call as the interpreter does."""

import copy
import importlib
import inspect
import itertools
import json
import random
import re
import shutil
import sys
import warnings
from contextlib import contextmanager, suppress
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import Phase, given, reject, settings, strategies

from drawn_specs import SpecDrawer
from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.testing.cases import Case, built, example_case
from opwright_codegen.testing.drawing.arguments import EDGES, SMALL, Drawer
from opwright_codegen.testing.drawing.choices import Choices, DeadEndError
from opwright_runtime._core import memory
from opwright_runtime._core.backends import Kernel
from opwright_runtime._core.registry import load_ops
from opwright_runtime.language.signature import OpKind
from spoilt_calls import spoilt_case, spoilt_result
from support import FIXTURES, ROOT, write_project

FOLDERS = {"arrays": ROOT / "examples/array-api"} | {
    name: FIXTURES / name for name in ("awkward", "newlib", "reach", "sound", "theirs")
}
SMALL_MACHINE = 256  # bytes, so that small calls reach the check of a result's size


class Call(NamedTuple):
    case: Case
    spoils_result: int | None = None  # the seed with which the kernel's result is spoilt


class Library:
    def __init__(self, project, package):
        self.project, self.ops = project, load_ops(package)
        self.printed = [name for name, op in self.ops.items() if op.checks]

    def valid_cases(self, name, rng, count):
        op = self.project.op(name)
        drawer = Drawer(self.project.ops, op)
        cases = [example_case(x.call) for x in op.examples]
        for _ in range(0 if drawer.obstacle() else count):
            with suppress(DeadEndError):
                pins = {"sizes": rng.choice([EDGES, SMALL])}
                cases.append(drawer.draw(Choices(rng.randrange, pins)))
        made = []
        for case in cases:
            with suppress(ValueError, TypeError):
                made.append(built(case, self._run))
        return made

    def calls(self, name, rng, count):
        valid = self.valid_cases(name, rng, count)
        for case in valid:
            yield Call(case)
            yield Call(case, rng.randrange(1 << 30))
            for _ in range(5):
                yield Call(spoilt_case(case, self.ops[name].signature, valid, rng))

    def _run(self, name, case):
        op = self.ops[name].on("numpy")
        return dict(zip((x.name for x in op.signature.outputs), op.run(*case), strict=True))


@pytest.fixture(scope="module", params=["opwright", *FOLDERS])
def library(request, tmp_path_factory):
    name = request.param
    if name == "opwright":
        yield Library(pipeline.load(ROOT, api_only=True).project, name)
        return
    if name == "arrays":
        pytest.importorskip("numpy", "2.3", "the example needs NumPy 2.3")
    folder = tmp_path_factory.mktemp(name) / name
    shutil.copytree(FOLDERS[name], folder, ignore=shutil.ignore_patterns("generated", ".*"))
    text = re.sub(r"(?m)^(runtime|targets):.*\n", "", (folder / "opwright.yaml").read_text())
    (folder / "opwright.yaml").write_text(text + "runtime: installed\ntargets: [python]\n")
    with imported(folder, pipeline.generate(folder).project) as found:
        yield found


@contextmanager
def imported(folder, project):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        patch.syspath_prepend(folder / "generated/python")
        try:
            yield Library(project, project.name)
        finally:
            for module in [x for x in sys.modules if re.match(rf"{project.name}(_kernels)?\b", x)]:
                del sys.modules[module]


class Trial:
    """Makes calls of one op, with these checks, and records what came of them."""

    def __init__(self, op, checks):
        self._op = op.on("numpy")
        self._op.checks = checks
        self._spoils_result = None
        self.kernel_ran = False

    def outcome(self, call):
        case, self._spoils_result = copy.deepcopy(call)
        self.kernel_ran = False
        load = Kernel.load
        with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings(action="ignore"):
            patch.setattr(Kernel, "load", lambda *given: self._watched(load(*given)))
            try:
                outputs = self._op.run(*case)
            except Exception as error:
                return self.kernel_ran, type(error), re.sub("0x[0-9a-f]+", "", str(error))
        inputs = list(arrays_in(list(case.inputs.values())))
        is_shared = [any(np.shares_memory(x, y) for y in inputs) for x in arrays_in(outputs)]
        return comparable(outputs, self._op.pure), is_shared, comparable(inputs, True)

    def _watched(self, kernel):
        if isinstance(kernel, np.ufunc) and self._spoils_result is None:
            return kernel  # The runtime treats these apart.

        def watched(*inputs, **attrs):
            self.kernel_ran = True
            result = kernel(*inputs, **attrs)
            if self._spoils_result is None:
                return result
            return spoilt_result(result, inputs, random.Random(self._spoils_result))

        return watched


def arrays_in(value):
    if isinstance(value, list | tuple):
        for item in value:
            yield from arrays_in(item)
    elif isinstance(value, np.ndarray):
        yield value


def comparable(value, with_values):
    if isinstance(value, list | tuple):
        return type(value), [comparable(item, with_values) for item in value]
    outline = type(value), getattr(value, "dtype", None), getattr(value, "shape", None)
    return outline, repr(value.tolist()) if with_values and isinstance(value, np.ndarray) else None


@contextmanager
def machine(size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(memory, "_ALWAYS_FITS", 0)
        patch.setattr(memory, "_usable_memory", lambda: (size, "this machine has"))
        yield


def first_difference(op, checks, calls, interpreted):
    trial = Trial(op, checks)
    for call, wanted in zip(calls, interpreted, strict=True):
        # The first call with these dtypes is converted in the general way, and the second is not.
        for _ in range(2):
            if (found := trial.outcome(call)) != wanted:
                return f"{op.signature.name}: {call}\nprinted: {found}\ninterpreted: {wanted}"
    return None


def interpret(op, calls):
    trial = Trial(op, None)
    return [trial.outcome(call) for call in calls]


# One example is some twenty calls of every op.
@settings(max_examples=settings().max_examples // 50, phases=[Phase.generate])
@given(rng=strategies.randoms(use_true_random=True))
@pytest.mark.parametrize("size", [SMALL_MACHINE, 1 << 24])
def test_every_call_ends_as_it_does_in_the_interpreter(library, size, rng):
    for name in library.printed:
        op, calls = library.ops[name], list(library.calls(name, rng, 2))
        with machine(size):
            if difference := first_difference(op, op.checks, calls, interpret(op, calls)):
                pytest.fail(difference)


ANY_KERNEL = """
    import numpy as np

    def array(shape):
        return np.zeros([2 if size is None else size for size in shape or ()], np.int64)

    def fitting(*inputs, **attrs):
        from drawn._ops import A

        expected = A._caller._interpreter.expect([*inputs, *attrs.values()])
        outputs = [
            list(map(array, [()] if shape is None else shape)) if x.is_list else array(shape)
            for x, shape in zip(A.signature.outputs, expected.shapes)
        ]
        return outputs[0] if len(outputs) == 1 else tuple(outputs)
"""


@settings(phases=[Phase.generate])
@given(rng=strategies.randoms(use_true_random=True))
def test_rules_of_every_form_are_printed_right(tmp_path_factory, rng):
    spec = json.dumps({"ops": {"A": SpecDrawer(rng).op("drawn_kernels:fitting")}}, indent=1)
    folder = tmp_path_factory.mktemp("drawn")
    write_project(folder, spec, ANY_KERNEL, name="drawn", settings="targets: [python]")
    try:
        project = pipeline.generate(folder).project
    except UserError:
        reject()
    with imported(folder, project) as library, machine(rng.choice([SMALL_MACHINE, 1 << 20])):
        op, calls = library.ops["A"], list(library.calls("A", rng, 8))
        if difference := first_difference(op, op.checks, calls, interpret(op, calls)):
            pytest.fail(f"{spec}\n{difference}")


@pytest.mark.parametrize("size", ["*broadcast(replaced(shape(x), k, 1), s)", "m + 6 // (k - 3)"])
def test_a_size_that_the_kernel_decides_in_part_is_refused_before_it_runs(tmp_path, size):
    op = {
        "summary": "S.",
        "inputs": {"x": {"type": "int64"}},
        "attrs": {"k": {"type": "int"}},
        "outputs": {
            "y": {"type": "int64", "shape": "(m, *s)"},
            "z": {"type": "int64", "shape": f"({size})"},
        },
        "kernel": "drawn_kernels:fitting",
    }
    spec = json.dumps({"ops": {"A": op}})
    write_project(tmp_path, spec, ANY_KERNEL, name="drawn", settings="targets: [python]")
    with imported(tmp_path, pipeline.generate(tmp_path).project) as library:
        op, calls = library.ops["A"], [Call(Case({"x": np.arange(2)}, {"k": 3}), None)]
        assert op.checks
        assert not first_difference(op, op.checks, calls, interpret(op, calls))


def test_every_op_with_something_to_check_has_printed_checks(library):
    for op in library.project.ops:
        has_rules = op.kind is not OpKind.LOOSE
        assert (op.name in library.printed) == (has_rules and bool(op.kernels)), op.name


def test_a_valid_call_never_reaches_the_interpreter(library):
    rng = random.Random(0)
    for name in library.printed:
        op, declined = library.ops[name].on("numpy"), []
        for method in ("interpret", "verify"):
            setattr(op._caller, method, recording(getattr(op._caller, method), declined))
        for case in library.valid_cases(name, rng, 6):
            declined.clear()
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                op.run(*case)
                # An empty list leaves the sizes of its items unbound.
                if declined and not any(x == [] for x in case.inputs.values() if type(x) is list):
                    pytest.fail(f"{name} declined {case}")


def recording(method, calls):
    def record(*arguments):
        calls.append(arguments)
        return method(*arguments)

    return record


def without_one_check(op):
    """The op's class of checks, once for each check that can be taken out of it."""
    module_name, class_name = op.checks.split(":")
    module = importlib.import_module(module_name)
    source = inspect.getsource(getattr(module, class_name))
    for check in re.finditer("raise Declined", source):
        names = dict(vars(module))
        exec(source[: check.start()] + "pass" + source[check.end() :], names)
        yield names[class_name]


@pytest.mark.slow
def test_every_op_notices_that_one_of_its_checks_was_taken_out(library, monkeypatch):
    """Some checks are implied by others, or by the kernel's own, so not every one is missed."""
    rng, unnoticed = random.Random(0), []
    holder = sys.modules[spoilt_case.__module__]

    def is_any_noticed(op, mutants, calls, size):
        with machine(size):
            interpreted = interpret(op, calls)
            for mutant in mutants:
                monkeypatch.setattr(holder, "Mutant", mutant, raising=False)
                if first_difference(op, f"{holder.__name__}:Mutant", calls, interpreted):
                    return True
        return False

    for name in library.printed:
        op = library.ops[name]
        mutants = list(without_one_check(op))
        # A few calls are enough for most ops.
        trials = itertools.product((1, 10), (1 << 24, SMALL_MACHINE, 0))
        if mutants and not any(
            is_any_noticed(op, mutants, list(library.calls(name, rng, count)), size)
            for count, size in trials
        ):
            unnoticed.append(name)
    # IdentityN checks only the lengths of its lists, which the test of their dtypes does too.
    assert set(unnoticed) <= {"IdentityN"}
