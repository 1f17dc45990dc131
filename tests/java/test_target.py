"""What the Java target makes of specs."""

import html
import json
import re
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from java import toolchain
from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.targets.java import javadoc
from opwright_codegen.targets.java.imports import simple_name
from opwright_codegen.targets.java.names import getter_name, parameter_name
from opwright_codegen.targets.java.roles import is_field, options_of
from opwright_codegen.targets.java.signatures import Generics, Types
from opwright_codegen.targets.java.testing import run_examples
from opwright_runtime.language import dtypes
from runtime.worker.projects import environment_for
from support import ROOT, copy_fixture, require_tool, write_project

ECHO_KERNEL = "def first(x, *others, **attrs):\n    return x\n"
PIECES = [
    *(
        "a",
        "b c",
        "x_y",
        "é",
        "😀",
        "\u2003",
        "\x7f",
        "1",
        " ",
        "  ",
        "\n",
        "\n\n",
        "\t",
        "\\",
        "u",
    ),
    *("*", "**", "_", "`", "``", "```\n", "$", "#", "- ", "1. ", "> ", "    ", "|", "---", "="),
    *("<", ">", "&", "&amp;", "&#0;", "@", "{@", "}", "/", "<b>", "<http://a.b>", "</pre>", "~~~"),
    *("[", "]", "(", ")", ":", "![", "](https://a.b/c?d=e&f#g)", "](https://a.b/%[#x#)", "]()"),
    "| a | b |\n|---|---|\n| | c |\n",
]
MARKDOWN = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


def op(**keys):
    return {"summary": "An op.", **keys}


def project(folder, ops, java_package="com.example.demo"):
    write_project(folder, json.dumps({"ops": ops}, ensure_ascii=False), ECHO_KERNEL)
    settings = f"name: demo\njava_package: {java_package}\ntargets: [python, java]\n"
    (folder / "opwright.yaml").write_text(settings)
    return folder


def test_top_also_puts_an_op_on_ops_itself(tmp_path):
    ops = {"Sum": op(group="math"), "Create": op(group="math"), "Low": op(group="math")}
    ops["Low"]["java"] = {"top": False}
    folder = project(tmp_path, ops)
    with (folder / "opwright.yaml").open("a") as file:
        file.write("java: {top: true}\n")
    build = pipeline.generate(folder)
    methods = [x for name in ops for x in build.targets["java"].methods(build.project.op(name))]
    assert methods == ["math.sum", "sum", "math.create", "create_", "math.low"]
    assert "Sum sum()" in next(folder.rglob("Ops.java")).read_text()


def surface(folder, **keys):
    """What a caller can depend on. In `factories`, `$` is the class."""
    build = pipeline.load(project(folder, {"Op": op(**keys)}))
    target, subject = build.targets["java"], build.project.op("Op")
    generics = Generics(subject)
    types = Types(generics, simple_name)
    fields = {parameter_name(x): types.operand(x) for x in subject.inputs}
    fields |= {parameter_name(x): types.field(x) for x in subject.attrs if is_field(subject, x)}
    return SimpleNamespace(
        classes=target.classes(subject),
        methods=target.methods(subject),
        generics=types.declared(generics.of_class),
        interface=types.interface(),
        factories=tuple(
            f"{x.generics} {x.returns} create".lstrip()
            + f"({', '.join(p.type for p in x.parameters if p.argument)})"
            for x in types.factories("$", "Options")
        ),
        setters={parameter_name(x): tuple(types.setters(x)) for x in options_of(subject)},
        getters={getter_name(subject, x): types.output(x) for x in subject.outputs},
        inputs_generics=types.declared(generics.of_inputs),
        fields=fields,
    )


def typed(**types):
    return {name: {"type": kind} for name, kind in types.items()}


def assert_compiles(build, compiled, folder):
    sources = toolchain.sources_in(build.project.folder("java"))
    # Unlike the runtime, generated code also has a comment on everything.
    assert toolchain.javac(folder / "classes", ["-Xdoclint:all", *sources], compiled.classes) == ""


def test_letters_follow_first_use_and_are_never_reassigned(tmp_path):
    found = surface(
        tmp_path,
        types={"Unused": "any", "Out": {"one_of": "index", "default": "int64"}, "A": "real"}
        | {"B": "numeric"},
        inputs=typed(x="A", y="B", z="list(B)"),
        outputs=typed(result="Out"),
    )
    assert found.generics == "<V extends TNumber>"
    assert found.inputs_generics == "<U extends TType>"
    operands = "Operand<? extends TNumber>, Operand<U>, Iterable<Operand<U>>"
    assert found.factories == (
        "<V extends TNumber, U extends TType, W extends TType> $<V> "
        f"create({operands}, Class<W>, Class<V>)",
        f"<U extends TType, W extends TType> $<TInt64> create({operands}, Class<W>)",
    )
    assert not found.setters


@pytest.mark.parametrize(
    ("output", "getter", "interface"),
    [
        ({"type": "int64"}, "Output<TInt64>", "Operand<TInt64>"),
        ({"type": "int16"}, "Output<? extends TType>", "Operand<TType>"),
        ({"type": "real"}, "Output<? extends TNumber>", "Operand<TType>"),
        ({"type": "list(bool)", "length": "n"}, "List<Output<TBool>>", "Iterable<Operand<TBool>>"),
        ({"type": "mixed(Ts)"}, "List<Output<?>>", "Iterable<Operand<TType>>"),
    ],
)
def test_a_sole_output_makes_the_class_an_operand(tmp_path, output, getter, interface):
    attrs = typed(n="int", Ts="list(dtype)")
    found = surface(tmp_path, attrs=attrs, outputs={"size": output})
    assert (found.getters, found.interface) == ({"sizeOutput": getter}, interface)
    assert found.factories == ("$ create(Long, List<Class<? extends TType>>)",)
    assert ("n" in found.fields) == ("length" not in output)


def test_optional_arguments_are_setters(tmp_path):
    found = surface(
        tmp_path,
        types={"T": "float"},
        inputs={"x": {"type": "T"}, "row_weights": {"type": "T", "optional": True}},
        attrs={
            "axes": {"type": "list(int)", "default": []},
            "k": {"type": "int", "optional": True},
        },
    )
    assert found.setters == {
        "rowWeights": ("Operand<? extends TNumber>",),
        "axes": ("List<Long>", "Long..."),
        "k": ("Long",),
    }
    assert [found.fields[x] for x in ("rowWeights", "axes", "k")] == [
        "Operand<T>",
        "long[]",
        "Long",
    ]


def test_aliases_hiding_and_skipping(tmp_path):
    naming = {"name": "If", "group": "flow.new", "aliases": ["When", "core.Constant"]}
    found = surface(tmp_path, java=naming)
    names = ["flow.new_.If", "flow.new_.When", "core.Constant"]
    assert found.classes == tuple(f"com.example.demo.op.{name}" for name in names)
    assert found.methods == ("flow.new_.ifOp", "flow.new_.when", "constant_")
    assert surface(tmp_path, java={"hidden": True}).methods == ()
    assert surface(tmp_path, java={"skip": True}).classes == ()


@pytest.mark.parametrize(
    ("ops", "message"),
    [
        ({"A": op(java={"name": "B"}), "B": op()}, "both become .*B"),
        ({"A": op(java={"name": "Ab"}), "B": op(java={"aliases": ["AB"]})}, "ignores case"),
        ({"A": op(java={"group": "a.b"}), "B": op(java={"group": "a_b"})}, "both become .*ABOps"),
        ({"Inputs": op(), "InputsOp": op()}, "both become .*InputsOp"),
        ({"If": op(), "IfOp": op()}, "both become 'ifOp'"),
        ({"A": op(inputs=typed(a_b="bool"), attrs=typed(aB="int"))}, "both become 'aB'"),
        ({"A": op(outputs=typed(size="bool", size_output="bool"))}, "both become 'sizeOutput'"),
    ],
)
def test_names_that_become_equal_are_reported(tmp_path, ops, message):
    with pytest.raises(UserError, match=rf"ops\.yaml:1:\d+: error: .*{message}"):
        pipeline.load(project(tmp_path, ops))


def hostile_ops():
    classes = """String Object List Shape Scope Operand Placeholder Constant Ops T U Class Long
    Override Deprecated Iterable Iterator Inputs Options Bindings RawOp Output Operation TInt64
    TType DataType EagerSession Tensor MathOps Endpoint Operator Builtins Wait Create Yield Op
    Array WithControlDependencies"""
    words = """scope options class size op operation DEFINITION OP_NAME create wait equals org java
    geom ops set Shape List String Ops U tf result hash_code var"""
    getters = "shape type rank op env as_output as_tensor iterator to_string new Shape tf geom"
    optional = {
        "shape": {"type": "shape", "default": [1]},
        "types": {"type": "list(dtype)", "optional": True},
        "kind": {"type": "dtype", "optional": True},
        "words": {"type": "list(string)", "default": ['"\\u0022\n*/é', "x" * 70_000]},
        "numbers": {"type": "list(float)", "default": [1e300, 1e-300, "nan"]},
    }

    def echo(output="y", **keys):
        example = {"args": {"x": [1], "i": 0}, "outputs": {output: [1]}}
        base = {"types": {"T": "any"}, "inputs": typed(x="T", i="int64"), "attrs": optional}
        base |= {"outputs": {output: {"type": "T"}}, "kernel": "demo_kernels:first"}
        return op(**base | {"examples": [example]} | keys)

    ops = {name: echo(java={"aliases": [f"math.{name}"]}) for name in classes.split()}
    ops |= {f"Get{i}": echo(name, attrs={}) for i, name in enumerate(getters.split())}
    ops |= {
        f"Named{i}": echo(java={"name": name, "group": name}, attrs={})
        for i, name in enumerate(["geom", "org", "java", "scope", "ops", "var", "int"])
    }
    ops["Old"] = echo(deprecated="Use {@link T} */.", java={"aliases": ["geom.T"]})
    ops["Required"] = op(
        inputs={key: {"type": "bool"} for key in words.split()}, java={"name": "U2"}
    )
    ops["Defaulted"] = op(attrs={key: {"type": "int", "default": 1} for key in words.split()})
    ops["Hiding"] = op(inputs=typed(Hiding="bool", Hiding_="bool", geom="bool"))
    ops["Lists"] = op(
        types={"T": "real"},
        inputs={"a": {"type": "list(T)", "optional": True, "length": "n"}},
        outputs={"iterator": {"type": "list(T)", "length": "n"}},
    )
    many = [f"T{i}" for i in range(30)]
    ops["T1"] = op(types=dict.fromkeys(many, "real"), outputs={f"y{x}": {"type": x} for x in many})

    def limits(dtype):
        if "int" in dtype:
            return [dtypes.integer_range(dtype)[0], dtypes.integer_range(dtype)[-1]]
        return {"bool": [True], "string": ["\\u000a"]}.get(dtype, [0.25, "-inf", 2048])

    ops["Limits"] = echo(
        types={"T": ["any", "quantized"]},
        examples=[
            {"args": {"x": data, "i": 0}, "types": {"T": dtype}, "outputs": {"y": data}}
            for dtype in dtypes.ALL
            for data in (limits(dtype), limits(dtype)[-1], [[[[limits(dtype)]]]])
        ],
    )
    return ops


@pytest.mark.slow
def test_any_legal_name_compiles_and_runs(tmp_path, compiled):
    text = json.dumps({"ops": hostile_ops()}).replace('"-inf"', "-inf").replace('"nan"', "nan")
    (project(tmp_path, {}, "geom") / "opdefs" / "ops.yaml").write_text(text)
    build = pipeline.generate(tmp_path)
    assert_compiles(build, compiled, tmp_path)
    assert_examples_pass(build, environment_for(build))


def assert_examples_pass(build, environment):
    require_tool("javac")
    outcomes = run_examples(build, environment)
    assert len(outcomes) == sum(len(x.examples) for x in build.project.ops) > 0
    assert [(x.op, x.problems, x.skipped) for x in outcomes if x.problems or x.skipped] == []


def test_the_examples_of_our_library_run():
    assert_examples_pass(pipeline.load(ROOT), toolchain.LIBRARY_ENVIRONMENT)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["awkward", "reach"])
def test_the_examples_of_the_fixtures_run(tmp_path, name):
    build = pipeline.generate(copy_fixture(name, tmp_path))
    assert_examples_pass(build, environment_for(build))


def test_a_wrong_example_fails_and_an_unsayable_one_is_skipped(tmp_path):
    require_tool("javac")
    examples = [{"args": {"x": 1, "k": k}, "outputs": {"y": 2}} for k in (1, -1)]
    attrs = {"k": {"type": "float", "values": ["k > 0"]}}
    keys = {"inputs": typed(x="int32"), "attrs": attrs, "outputs": typed(y="int32")}
    ops = {"Echo": op(**keys, kernel="demo_kernels:first", examples=examples)}
    ops["Long"] = op(inputs=typed(x="list(int32)"), examples=[{"args": {"x": [1] * 5000}}])
    build = pipeline.generate(project(tmp_path, ops))
    skipped, wrong, refused = run_examples(build, environment_for(build))
    assert skipped.skipped
    assert wrong.problems == ["y:\n  expected 2\n  actual   1"]
    assert "InvalidArgumentException: Echo" in refused.problems[0]


@settings(max_examples=2000)
@given(MARKDOWN)
def test_the_shortcut_for_plain_text_agrees_with_the_parser(text):
    assert javadoc.html(text) == javadoc.parsed_html(text)


def test_doclint_accepts_any_markdown(tmp_path, compiled):
    texts = []

    @settings(max_examples=400)
    @given(MARKDOWN)
    def collect(text):
        texts.append(text)

    collect()
    members = [
        javadoc.comment(javadoc.html(text) or "Nothing.", [f"@param x a {javadoc.html(text)}"])
        + f"\npublic void m{i}(int x) {{}}\n"
        for i, text in enumerate(texts)
    ]
    source = tmp_path / "Texts.java"
    source.write_text(f"public final class Texts {{\n{''.join(members)}}}\n", encoding="ascii")
    assert toolchain.javac(tmp_path / "classes", [source]) == ""


@given(st.text("ab*/\\u@{}<>&é😀 ", min_size=1, max_size=150).filter(str.strip))
def test_plain_text_reads_as_it_was_written(text):
    written = javadoc.comment(javadoc.plain_html(text))
    assert written.index("*/") == len(written) - 2
    assert not set("@<") & set(written)
    # What javac and then a browser make of it.
    units = re.sub(r"\\u(....)", lambda match: chr(int(match[1], 16)), written[3:-2])
    shown = html.unescape(units.encode("utf-16", "surrogatepass").decode("utf-16"))
    assert shown.replace("\n *", " ").split() == text.split()


def test_markdown_keeps_its_structure():
    text = "See [it](https://a.b/c) for $a_i * b_j * c$.\n\n```\nx < 1\n\n  @y\n```\n1. **one**\n"
    assert javadoc.comment(javadoc.html(text)).splitlines() == [
        "/**",
        ' * See <a href="https://a.b/c">it</a> for {@code a_i * b_j * c}.',
        " *",
        " * <pre>",
        " * x &lt; 1",
        " *",
        " *   &#64;y",
        " * </pre>",
        " *",
        " * <ol>",
        " * <li><strong>one</strong></li>",
        " * </ol>",
        " */",
    ]
