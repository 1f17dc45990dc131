"""Proves the verdicts of `opwright diff` by building and running old callers against new output.

Each change is made to an op of its own in one project, so a language compiles them all at once.
"""

import os
import re
import subprocess
import sys
from collections import defaultdict

import pytest

from generator.compat import semantic_changes
from opwright_codegen import pipeline
from opwright_codegen.compat import compare, versions
from opwright_codegen.compat.findings import RULES
from opwright_codegen.rendering import resources
from opwright_codegen.targets.java import jdk
from opwright_codegen.toolchain import api_of
from support import require_tool, write_project

X = "x: {type: T, shape: (n)}"
Y = "y: {type: T, shape: (m)}"
SCALE = "scale: {type: int}"
BIAS = "bias: {type: int, default: 0}"
MODE = "mode: {type: string, one_of: [a, b], default: a}"
TOTAL = "total: {type: T, shape: ()}"
COUNT = "count: {type: int64, shape: ()}"
GROUP = "group: g0"
DTYPES = "[float32, float64]"
KERNEL = "demo_kernels:full"
FULL = f"""
  Op0:
    {GROUP}
    summary: Op number 0.
    types: {{T: {DTYPES}}}
    inputs: {{{X}, {Y}}}
    attrs: {{{SCALE}, {BIAS}, {MODE}}}
    outputs: {{{TOTAL}, {COUNT}}}
    kernel: {KERNEL}
"""
PLAIN = """
  Op0:
    group: g0
    summary: Op number 0.
    inputs: {xs: {type: list(float32)}, ids: {type: int32}}
    attrs: {out: {type: dtype, one_of: real, default: float32}}
    outputs: {total: {type: out, shape: ()}}
    kernel: demo_kernels:plain
"""
KERNELS = """
import numpy as np

def full(x, y, *_, scale=2, bias=0, mode="a", **others):
    bias = others.get("shift", bias)
    return x.dtype.type(x.sum() * scale + y[0] + bias + (mode == "b")), np.int64(len(x))

def exchanged(y, x, **attrs):
    return full(x, y, **attrs)

def swapped(*inputs, **attrs):
    return full(*inputs, **attrs)[::-1]

def first(*inputs, **attrs):
    return full(*inputs, **attrs)[0]

def third(*inputs, **attrs):
    return *full(*inputs, **attrs), np.int64(0)

def narrow(*inputs, **attrs):
    return first(*inputs, **attrs), np.int32(2)

def plain(xs, ids, *_, out, **others):
    return out.type(sum(xs).sum() + ids.sum())

def second(*inputs, **attrs):
    return plain(*inputs, **attrs), np.int64(0)
"""

# Each caller uses all that its op offers, and says what it got.
PYTHON = {
    FULL: """
x, y = np.float32([1, 2]), np.float32([3])
total, count = demo.g0.op0(x, y, 2, bias=10, mode="b")
named = demo.g0.op0(x=np.float64([1, 2]), y=np.float64([3]), scale=2)
raw = demo.raw_ops.Op0(x=x, y=y, scale=2, bias=0, mode="a")
assert (total, count, count.dtype, named.total, named.count, raw[0]) == (20, 2, "int64", 9, 2, 9)
""",
    PLAIN: """
xs, ids = [np.float32([1, 2])], np.int32([3])
assert demo.g0.op0(xs, ids).dtype == "float32" and demo.g0.op0(xs, ids, out="int32") == 6
""",
}
JAVA = {
    FULL: """
Op0<TFloat32> op = tf.g0.op0(
    tf.constant(new float[] {1, 2}), tf.constant(new float[] {3}), 2L, Op0.bias(10L).mode("b"));
Output<TInt64> count = op.count();
Op0<?> any = op;
Operand<? extends TNumber> number = any.total();
Output<TFloat64> wide =
    Op0.create(tf.scope(), tf.constant(new double[] {1, 2}), tf.constant(new double[] {3}), 2L)
        .total();
java.util.function.Function<Op0.Inputs<?>, Object> inspect = in -> List.of(in.x, in.y, in.scale);
return op.total().asTensor().getFloat() == 20 && count.asTensor().getLong() == 2
    && wide.asTensor().getDouble() == 9 && count.index() == 1;
""",
    PLAIN: """
List<Operand<TFloat32>> xs = List.of(tf.constant(new float[] {1, 2}));
Operand<TFloat32> total = tf.g0.op0(xs, tf.constant(new int[] {3}));
Operand<TInt32> whole = Op0.create(tf.scope(), xs, tf.constant(new int[] {3}), TInt32.class);
return total.asTensor().getFloat() == 6 && whole.asTensor().getInt() == 6;
""",
}
CPP = {
    FULL: """
ops::Op0 op(root, {1.0f, 2.0f}, {3.0f}, 2, ops::Op0::Bias(10).Mode("b"));
ops::Op0 wide(root, {1.0, 2.0}, {3.0}, 2);
return ClientSession(root).Run({op.total, op.count, wide.total}, &out).ok()
    && out[0].scalar<float>()() == 20 && out[1].dtype() == DT_INT64
    && out[2].scalar<double>()() == 9 && op.count.index() == 1;
""",
    PLAIN: """
OutputList xs = {ops::Const(root, {1.0f, 2.0f})};
Output total = ops::Op0(root, xs, {3});
Output whole = ops::Op0(root, xs, {3}, ops::Op0::Out(DT_INT32));
return ClientSession(root).Run({total, whole}, &out).ok() && out[0].dtype() == DT_FLOAT
    && out[1].scalar<int>()() == 6;
""",
}

ALL = "python java cpp"


def plus(text, addition):
    return {text: f"{text}, {addition}"}


def keyed(addition):
    return {GROUP: f"{GROUP}\n    {addition}"}


def swap(first, second):
    return {f"{first}, {second}": f"{second}, {first}"}


def kernel(name):
    return {KERNEL: f"demo_kernels:{name}"}


# The op, the edits, and each rule that is reported with its languages.
CHANGES = {
    "nothing": (FULL, {}, {}),
    "nothing, on the plain op": (PLAIN, {}, {}),
    "docs": (FULL, {"Op number": "The op"}, {}),
    "a size renamed": (FULL, {"(n)": "(rows)"}, {}),
    "a type variable renamed": (FULL, {"T:": "U:", ": T": ": U"}, {"java-types-changed": "java"}),
    "optional attrs reordered": (FULL, swap(BIAS, MODE), {}),
    "an optional attr moved before a required one": (FULL, swap(SCALE, BIAS), {}),
    "choices added and reordered": (FULL, {"[a, b]": "[c, b, a]"}, {}),
    "a dtype added": (FULL, {DTYPES: "float"}, {}),
    "a rule loosened": (FULL, {"(n)": '"(*_, n)"'}, {}),
    "an optional attr": (FULL, plus(MODE, "k: {type: int, default: 1, values: [k > 0]}"), {}),
    "an optional input": (FULL, plus(Y, "w: {type: T, shape: (n), optional: true}"), {}),
    "an optional input of a new variable": (
        FULL,
        plus(Y, "w: {type: W, optional: true}") | {"{T:": "{W: any, T:"},
        {},
    ),
    "a first option": (
        PLAIN,
        {"{out:": "{k: {type: int, default: 1}, out:"},
        {"java-rebuild": "java"},
    ),
    "an input widened": (PLAIN, {"int32": "index"}, {"java-types-changed": "java"}),
    "a group moved, with aliases": (
        FULL,
        {
            GROUP: "group: h0\n    python: {aliases: [g0.op0]}\n"
            "    java: {aliases: [g0.Op0]}\n    cpp: {aliases: [g0.Op0]}"
        },
        {},
    ),
    "deprecated": (FULL, keyed("deprecated: Use another."), {"op-deprecated": ALL}),
    "removed": (FULL, {FULL: ""}, {"op-removed": ALL}),
    "renamed": (FULL, {"Op0:": "New0:"}, {"op-renamed": ALL}),
    "renamed, keeping its names": (
        FULL,
        {"Op0:": "New0:"} | keyed("java: {name: Op0}\n    cpp: {name: Op0}"),
        {"op-renamed": "python", "name-reassigned": "java cpp", "bindings-outdated": "java cpp"},
    ),
    "renamed in Java": (FULL, keyed("java: {name: New0}"), {"op-renamed": "java"}),
    "hidden in Java": (FULL, keyed("java: {hidden: true}"), {"name-removed": "java"}),
    "hidden in Python": (FULL, keyed("python: {hidden: true}"), {"name-removed": "python"}),
    "skipped in C++": (FULL, keyed("cpp: {skip: true}"), {"name-removed": "cpp"}),
    "a group moved": (FULL, {GROUP: "group: h0"}, {"group-changed": ALL}),
    "a header moved": (FULL, keyed("cpp: {group: h0}"), {"group-changed": "cpp"}),
    "an input renamed": (
        FULL,
        {"y: {": "z: {"},
        {"argument-renamed": "python java", "bindings-outdated": "cpp"},
    ),
    "an option renamed": (FULL, {"bias:": "shift:"}, {"argument-renamed": ALL}),
    "an option renamed in C++": (
        FULL,
        {"default: 0": "default: 0, cpp: {name: shift}"},
        {"argument-renamed": "cpp"},
    ),
    "inputs swapped": (FULL, swap(X, Y) | kernel("exchanged"), {"argument-reordered": ALL}),
    "an option removed": (FULL, {f"{BIAS}, ": ""}, {"argument-removed": ALL}),
    "a required attr": (FULL, plus(MODE, "k: {type: int}"), {"argument-required": ALL}),
    "a default added": (FULL, {SCALE: "scale: {type: int, default: 2}"}, {"argument-moved": ALL}),
    "a default changed": (FULL, {"default: 0": "default: 1"}, {"default-changed": ALL}),
    "a default removed": (FULL, {", default: 0": ""}, {"default-removed": ALL}),
    "a dtype's default changed": (PLAIN, {"lt: float32": "lt: float64"}, {"default-changed": ALL}),
    "a second dtype": (
        PLAIN,
        {"{out:": "{inner: {type: dtype, default: int32}, out:"},
        {"argument-moved": "java"},
    ),
    "a list of dtypes": (
        PLAIN,
        {"{out:": "{inner: {type: list(dtype), default: [int32]}, out:"},
        {"argument-required": "java"},
    ),
    "an int made a float": (
        FULL,
        {SCALE: "scale: {type: float}"},
        {"java-rebuild": "java", "java-types-changed": "java", "bindings-outdated": "java cpp"},
    ),
    "a choice withdrawn": (FULL, {"[a, b]": "[a]"}, {"choice-removed": ALL}),
    "a dtype withdrawn": (FULL, {DTYPES: "[float32, float16]"}, {"dtype-removed": ALL}),
    "a bound widened": (FULL, {DTYPES: "[float, complex]"}, {"java-generics-changed": "java"}),
    "a list widened": (PLAIN, {"list(float32)": "list(float)"}, {"java-generics-changed": "java"}),
    "sizes tied": (FULL, {"(m)": "(n)"}, {"rule-tightened": ALL}),
    "a condition": (FULL, keyed("requires: [scale > n]"), {"rule-tightened": ALL}),
    "a third output": (
        FULL,
        plus(COUNT, "more: {type: int64}") | kernel("third"),
        {"output-added": "python", "bindings-outdated": "java cpp"},
    ),
    "a second output": (
        PLAIN,
        {"()}": "()}, more: {type: int64}", ":plain": ":second"},
        {"output-added": ALL},
    ),
    "an output removed": (FULL, {f", {COUNT}": ""} | kernel("first"), {"output-removed": ALL}),
    "an output renamed": (FULL, {"count:": "many:"}, {"output-renamed": ALL}),
    "outputs swapped": (FULL, swap(TOTAL, COUNT) | kernel("swapped"), {"output-reordered": ALL}),
    "an output's dtype": (
        FULL,
        {"int64": "int32"} | kernel("narrow"),
        {"output-type-changed": ALL, "java-generics-changed": "java"},
    ),
}
CHANGES |= semantic_changes.CHANGES
KERNELS += semantic_changes.KERNELS
PYTHON |= semantic_changes.PYTHON
JAVA |= semantic_changes.JAVA
CPP |= semantic_changes.CPP


def numbered(text, number):
    return re.sub(r"\b(Op|op|g|h|New|number )0", rf"\g<1>{number}", text)


def callers(sources):
    return {n: numbered(sources[op], n) for n, (op, _, _) in enumerate(CHANGES.values())}


@pytest.fixture(scope="module")
def projects(tmp_path_factory):
    old, new = "ops:", "ops:"
    for number, (op, edits, _) in enumerate(CHANGES.values()):
        old += numbered(op, number)
        for before, after in edits.items():
            assert before in op
            op = op.replace(before, after)
        new += numbered(op, number)
    settings = "targets: [python, java, cpp]"
    return [
        write_project(tmp_path_factory.mktemp("version"), text, KERNELS, settings=settings)
        for text in (old, new)
    ]


@pytest.fixture(scope="module")
def findings(projects):
    """By change, then by rule: the languages."""
    found = {name: defaultdict(set) for name in CHANGES}
    for finding in compare(*map(versions.load, projects), api_of):
        found[list(CHANGES)[int(finding.op[2:])]][finding.rule].update(finding.languages)
    return found


@pytest.fixture(scope="module")
def new(projects):
    return pipeline.generate(projects[1]).project


def run(*command, project=None):
    paths = [project.root, project.folder("python")] if project else []
    extra = {"OPWRIGHT_PYTHON": sys.executable, "PYTHONPATH": os.pathsep.join(map(str, paths))}
    return subprocess.run(command, env=os.environ | extra, capture_output=True, encoding="utf-8")


def assert_verdicts(findings, language, finished):
    """The program prints the number of each caller that still works."""
    assert finished.returncode == 0, finished.stderr
    working = set(map(int, finished.stdout.split()))
    assert {name for number, name in enumerate(CHANGES) if number not in working} == {
        name
        for name, rules in findings.items()
        if any(RULES[rule] == "breaking" and language in rules[rule] for rule in rules)
    }


@pytest.mark.parametrize("name", CHANGES)
def test_the_findings(findings, name):
    assert findings[name] == {rule: set(text.split()) for rule, text in CHANGES[name][2].items()}


def test_python_callers(findings, new):
    program = (
        f"import numpy as np, demo\nfor number, text in {callers(PYTHON)}.items():\n"
        "    try: exec(text)\n    except Exception: continue\n    print(number)"
    )
    assert_verdicts(findings, "python", run(sys.executable, "-c", program, project=new))


def compile_java(project, sources, folder):
    """Gives the numbers of the callers that compile."""
    roots = os.pathsep.join(map(str, [project.folder("java"), resources.JAVA_RUNTIME]))
    imports = ["java.util", "org.opwright", "org.opwright.types", "org.opwright.types.family"]
    files = {
        f"Caller{n}.java": "".join(f"import {package}.*;\n" for package in imports)
        + f"import com.example.demo.op.Ops;\nimport com.example.demo.op.g{n}.Op{n};\n"
        + f"class Caller{n} {{ static boolean works(Ops tf) {{ {text} }} }}"
        for n, text in sources.items()
    }
    files["Main.java"] = """
        class Main {
          public static void main(String[] numbers) {
            var tf = com.example.demo.op.Ops.create();
            for (String n : numbers) {
              try {
                var works = Class.forName("Caller" + n).getDeclaredMethod("works", tf.getClass());
                System.out.println((boolean) works.invoke(null, tf) ? n : "");
              } catch (ReflectiveOperationException e) {
                System.err.println(n + " " + e.getCause());
              }
            }
          }
        }"""
    listing = jdk.write_sources(folder / "sources", {k: v.encode() for k, v in files.items()})
    options = ["-Xmaxerrs", "9999", "-XDshould-stop.ifError=FLOW", "-sourcepath", roots]
    done = run(require_tool("javac"), *jdk.QUICK_START, *options, "-d", folder, listing)
    broken = set(map(int, re.findall(r"Caller(\d+)\.java:\d+: error", done.stderr)))
    assert bool(broken) == bool(done.returncode), done.stderr
    rest = {n: text for n, text in sources.items() if n not in broken}
    return compile_java(project, rest, folder) if broken else list(rest)


def run_java(folder, numbers, project):
    java = [require_tool("java"), "-XX:TieredStopAtLevel=1", "-cp", folder, "Main"]
    return run(*java, *map(str, numbers), project=project)


@pytest.mark.slow
def test_java_callers(findings, projects, new, tmp_path):
    compiled = compile_java(new, callers(JAVA), tmp_path / "new")
    assert_verdicts(findings, "java", run_java(tmp_path / "new", compiled, new))

    # Callers that were compiled long ago, and meet the new classes.
    sources = {n: text for n, text in callers(JAVA).items() if n in compiled}
    old = pipeline.generate(projects[0]).project
    assert compile_java(old, sources, tmp_path / "old") == compiled
    for stale in (tmp_path / "old").glob("Caller*.class"):
        stale.replace(tmp_path / "new" / stale.name)
    unlinked = re.findall(r"(\d+) \S+Error", run_java(tmp_path / "new", compiled, new).stderr)
    assert {list(CHANGES)[int(n)] for n in unlinked} == {
        name for name, rules in findings.items() if "java-rebuild" in rules
    }


def cpp_program(sources):
    parts = ['#include <iostream>\n#include "demo/client_session.h"\nusing namespace demo;']
    for n, text in sources.items():
        header = f'"demo/ops/g{n}_ops.h"'
        parts += [f"#if __has_include({header})\n#include {header}\n#endif"]
        parts += [
            f'#line 1 "caller{n}"\nbool works{n}(Scope root, std::vector<Tensor> out) {{{text}}}'
        ]
    calls = [f'if (works{n}(Scope::NewRootScope(), {{}})) std::cout << "{n} ";' for n in sources]
    return "\n".join([*parts, '#line 1 "main"\nint main() {', *calls, "}"])


@pytest.mark.slow
def test_cpp_callers(findings, new, tmp_path):
    source, sources = tmp_path / "callers.cc", callers(CPP)
    compiler = [require_tool("g++"), "-std=c++17", "-pthread", "-w", source]
    compiler += [f"-I{resources.CPP_RUNTIME}", f"-I{new.folder('cpp')}/include"]
    source.write_text(cpp_program(sources))
    errors = run(*compiler, "-fsyntax-only").stderr
    broken = set(map(int, re.findall(r"^caller(\d+):[\d:]+ error", errors, re.MULTILINE)))
    source.write_text(cpp_program({n: text for n, text in sources.items() if n not in broken}))
    built = run(*compiler, "-o", tmp_path / "callers")
    assert built.returncode == 0, built.stderr
    assert_verdicts(findings, "cpp", run(tmp_path / "callers", project=new))
