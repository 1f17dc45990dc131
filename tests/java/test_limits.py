"""Specs that reach the limits of a class file, and numbers that a float cannot hold."""

import json
import sys

import pytest

from java import toolchain
from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.targets.java import jdk
from opwright_codegen.targets.java.testing import run_examples
from opwright_runtime.language import dtypes
from runtime.worker.projects import environment_for
from support import write_project

# `Digest` tells whether two calls gave the kernel the very same arguments.
KERNELS = """
import zlib
import numpy as np

def plain(value):
    if isinstance(value, np.ndarray):
        return value.dtype.name, value.shape, plain(value.ravel().tolist())
    if isinstance(value, (list, tuple)):
        return [plain(x) for x in value]
    return value.__name__ if callable(value) else value

def digest(*inputs, **attrs):
    return np.int64(zlib.crc32(repr(plain([inputs, sorted(attrs.items())])).encode()))

def total(*, one, many, **others):
    return np.float64([one, *many, *np.hstack(list(others.values()))])
"""
PYTHON_RESULTS = """
import json, sys
from opwright_codegen import pipeline
build = pipeline.load(sys.argv[1])
for op in build.project.ops:
    variables = {}
    exec(build.targets["python"].example(op, op.examples[0]), variables)
    print(variables["y"])
"""


def op(args=None, **keys):
    example = {"args": args or {}, "outputs": {"y": -1}}
    base = {"summary": "An op.", "outputs": {"y": {"type": "int64"}}, "examples": [example]}
    return base | {"kernel": "demo_kernels:digest"} | keys


def project(folder, ops):
    spec = json.dumps({"ops": ops}, ensure_ascii=False).replace('"-inf"', "-inf")
    return write_project(folder, spec, KERNELS, settings="targets: [python, java]")


def many(count, name="a", **keys):
    return {f"{name}{i}": keys for i in range(count)}


def large_values():
    def tensor(dtype):
        if "int" in dtype:
            data = [dtypes.integer_range(dtype)[0], dtypes.integer_range(dtype)[-1]]
        else:
            others = {"bool": [True, False], "string": ["", "a b;+%é😀'\n"]}
            data = others.get(dtype, ["1+2j", 0.1] if "complex" in dtype else [0.1, "-inf"])
        return {"data": [data] * 3, "dtype": dtype}

    return {
        "tensor": [[i + 2**40] for i in range(12_000)],
        "list(int)": list(range(-(2**40), 12_000 - 2**40)),
        "list(float)": [i / 7 for i in range(12_000)] + ["-inf", 1e300],
        "list(bool)": [True, False] * 600,
        "list(string)": ["", "a b;+%é😀'\n"] * 600,
        "list(dtype)": ["int32", "float64"] * 600,
        "list(shape)": [[], [2, -1], "unknown"] * 400,
        "list(function)": ["builtins:len"] * 1200,
        "list(tensor)": [*map(tensor, dtypes.ALL), {"shape": [0, 2], "dtype": "int8"}] * 8,
    }


def large_ops():
    values = {f"a{i}": item for i, item in enumerate(large_values().items())}
    defaults = {name: {"type": kind, "default": value} for name, (kind, value) in values.items()}
    # Each is small, but together they have more constants than a class holds.
    tables = {
        f"{'long_name_' * 4}{i}": {
            "type": "list(int)",
            "default": [2**40 + 20 * i + j for j in range(20)],
        }
        for i in range(1999)
    }
    return {
        "Defaults": op(attrs=defaults),
        "Given": op(
            {name: value for name, (_, value) in values.items()} | {"x": values["a0"][1]},
            inputs={"x": {"type": "int64"}},
            attrs={name: {"type": kind} for name, (kind, _) in values.items()},
        ),
        "Items": op({"x": [[[i, 1]] for i in range(1200)]}, inputs={"x": {"type": "list(int16)"}}),
        "Required": op(dict.fromkeys(many(254), 0.1), attrs=many(254, type="float")),
        "Tables": op({name: [2**41 + i, i] for i, name in enumerate(tables)}, attrs=tables),
    }


@pytest.mark.slow
def test_large_specs_compile_and_send_what_python_does(tmp_path, compiled):
    build = pipeline.generate(project(tmp_path, large_ops()))
    environment = environment_for(build)
    wanted = toolchain.run([sys.executable, "-c", PYTHON_RESULTS, tmp_path], environment)
    assert [x.problems for x in run_examples(build, environment)] == [
        [f"y:\n  expected -1\n  actual   {digest}"] for digest in wanted.stdout.split()
    ]


@pytest.mark.parametrize(
    ("attrs", "message"),
    [
        (many(255, type="int"), "255 required arguments, and a Java method takes at most 254;"),
        (many(254, type="int") | many(1, "b", type="int", default=1), "253 beside its options"),
        (many(2000, type="int", default=1), "2001 inputs, attrs and outputs"),
    ],
)
def test_an_op_that_no_class_can_hold_is_refused_by_name(tmp_path, attrs, message):
    wide = op(attrs=attrs, examples=[])
    with pytest.raises(UserError, match=rf"ops.yaml:1:\d+: error: 'Wide' has .*{message}"):
        pipeline.load(project(tmp_path, {"Wide": wide}))
    pipeline.load(project(tmp_path, {"Wide": wide | {"java": {"skip": True}}}))


NUMBERS = """
import com.example.demo.op.Ops;
import com.example.demo.op.core.Total;
import java.util.Arrays;
import java.util.List;

public final class Numbers {
  private Numbers() {}

  private static void show(Total total) {
    System.out.println(Arrays.toString(total.y().asTensor().toArray()));
  }

  /** Calls with floats, and then with other numbers. */
  public static void main(String[] args) {
    Ops tf = Ops.create();
    List<Float> floats = List.of(0.2f);
    show(tf.total(0.1f, floats, Total.more(0.3f).rest(0.4f, 0.5f)));
    show(tf.total(0.1f, List.of(), Total.more(null).rest(floats)));
    show(tf.total(123456789.125, List.of(1e300, 2), Total.more(1e-300).rest(3L, 0.1f, 0.1)));
    show(tf.total(0.1f, List.of(16777217.0), Total.more(16777217).rest(List.of(1e39))));
  }
}
"""


@pytest.mark.slow
def test_a_float_attr_takes_any_number_unrounded(tmp_path, compiled):
    attrs = {"one": {"type": "float"}, "many": {"type": "list(float)"}}
    attrs |= {
        "more": {"type": "float", "default": 9},
        "rest": {"type": "list(float)", "default": []},
    }
    total = op(attrs=attrs, outputs={"y": {"type": "float64"}}, examples=[])
    build = pipeline.generate(
        project(tmp_path, {"Total": total | {"kernel": "demo_kernels:total"}})
    )
    (tmp_path / "Numbers.java").write_text(NUMBERS)
    sources = [tmp_path / "Numbers.java", *toolchain.sources_in(build.project.folder("java"))]
    assert toolchain.javac(tmp_path / "classes", sources, compiled.classes) == ""
    command = toolchain.java_command([tmp_path / "classes", compiled.classes], "Numbers")
    done = toolchain.run(command, environment_for(build))
    assert list(map(json.loads, done.stdout.splitlines())) == [
        [0.1, 0.2, 0.3, 0.4, 0.5],
        [0.1, 9, 0.2],
        [123456789.125, 1e300, 2, 1e-300, 3, 0.1, 0.1],
        [0.1, 16777217, 16777217, 1e39],
    ], done.stderr


def test_a_stub_that_only_fails_is_no_jdk(tmp_path, monkeypatch):
    """macOS has such a `java` and `javac` where no JDK is installed."""
    for name in ("java", "javac"):
        (tmp_path / name).write_text(
            "#!/bin/sh\necho Unable to locate a Java Runtime. >&2\nexit 1\n"
        )
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("JAVA_HOME", raising=False)
    assert jdk.find_tool("javac") is None
    (outcome,) = run_examples(pipeline.load(project(tmp_path / "demo", {"A": op()})), {})
    assert outcome.skipped == "there is no JDK"
