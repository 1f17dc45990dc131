"""Every kind of mistake in a spec gets a located message, and never a traceback."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import UserError
from support import FIXTURES, copy_fixture, opwright, write_project

X = "inputs: {x: {type: float32, shape: (n)}}"
IDS = "inputs: {x: {type: int32, shape: (n), values: [%s]}}"


def errors(folder):
    with pytest.raises(UserError) as caught:
        pipeline.load(folder)
    return [line for line in str(caught.value).splitlines() if ": error: " in line]


def op(*lines, name="A"):
    return f"ops:\n  {name}:\n    summary: S.\n" + "".join(f"    {line}\n" for line in lines)


def test_every_marked_line_is_reported_in_one_run(tmp_path):
    folder = copy_fixture("mistakes", tmp_path)
    lines = (folder / "opdefs/mistakes.yaml").read_text().splitlines()
    done = opwright("generate", cwd=folder)
    reported = re.findall(r"^opdefs/mistakes.yaml:(\d+):\d+: error", done.stderr, re.MULTILINE)
    assert list(map(int, reported)) == [i for i, x in enumerate(lines, 1) if x.endswith("# wrong")]
    assert "did you mean 'description'?" in done.stderr
    assert "did you mean 'float32'?" in done.stderr
    assert done.returncode == 1
    assert not (folder / "generated").exists()


# Each line, and a way to get it wrong that leaves the other lines' mistakes as they were.
LINES = [
    ("types:", "type:"),
    ("  T: real", None),
    ("  I: [int32, int64]", None),
    ("  J: index", "  J: [int32, int46]"),
    ("inputs:", "input:"),
    ("  data: {type: T, shape: (n)}", None),
    ("  ids:", None),
    ("    type: I", None),
    ("    shape: (m)", "    shape: (m +)"),
    ("    values:", None),
    ("      - sorted", "      - sortd"),
    ("      - index(n)", "      - index(zz)"),
    ("  count:", None),
    ("    type: J", None),
    ("    shape: ()", "    shap: ()"),
    ("    values: [nonnegative]", None),
    ("attrs:", "atrs:"),
    ("  flip: {type: bool, default: no}", "  flip: {type: boolean, default: no}"),
    ("  mode: {type: string, one_of: [a, b]}", None),
    ("outputs:", None),
    ("  y:", None),
    ("    type: T", None),
    ("    shape: (count, m + 1) if flip else (m)", None),
    ("kernel: a:b", "kernel: a.b"),
    ("examples:", None),
    ("  - args:", None),
    ("      data: [1, 2]", "      data: [[1], 2]"),
    ("      ids: [0, 0]", "      idz: [0, 0]"),
    ("      count: 1", None),
    ("      mode: a", "      mode: c"),
    ("    outputs:", None),
    ("      y: [3]", "      y: [[3], 1]"),
]


@settings(max_examples=60)
@given(st.sets(st.sampled_from([i for i, (_, wrong) in enumerate(LINES) if wrong]), min_size=1))
def test_a_mistake_neither_hides_another_nor_causes_one(tmp_path_factory, chosen):
    folder = tmp_path_factory.mktemp("several")
    write_project(folder, op(*(pair[i in chosen] for i, pair in enumerate(LINES))))
    found = errors(folder)
    assert [int(line.split(":")[1]) - 4 for line in found] == sorted(chosen), found


@pytest.mark.parametrize(
    ("settings_", "message"),
    [("specs: nope", "3:8: error: there is no folder"), ("java_package: java.ops", "the JVM")],
)
def test_a_mistake_in_the_project_file_is_reported_at_its_key(tmp_path, settings_, message):
    write_project(tmp_path, op())
    package = "" if "java" in settings_ else "java_package: a\n"
    (tmp_path / "opwright.yaml").write_text(f"name: a\n{package}{settings_}\n")
    assert message in errors(tmp_path)[0]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        (op("inputs: {x: {type: float32, shape: (n, d)}}"), "4:40: error: inside {...} YAML ends"),
        (op("description: a: b"), "quote the value"),
        (op("inputs:", "  x:", "    type: float32", "    shape: *batch"), "quote the value"),
        (op("description: {{ name }}"), "quote the value"),
        (op("description: !!python/object/apply:os.getcwd a"), "a YAML tag has no meaning"),
        ("ops:\n\tA: {}", "indent with spaces"),
        (op("group:\N{NO-BREAK SPACE}a", "description: b"), "no-break space"),
        (f"```yaml\n{op()}```\n", "remove the Markdown fence"),
        ("- A", "expected a mapping"),
        ("ops:\n  A: {}", "2:3: error: an op needs 'summary'"),
        ("ops:\n  A: {sumary: S.}", "did you mean 'summary'?"),
        ("format: 2\nnew: 1", "1:9: error: this file has format 2"),
        (op(name="my-op"), "'my-op' is not a name"),
        (op(name="A" * 151), "at most 150 characters"),
        (op("inputs: {x: {type: double}}"), "did you mean 'float64'?"),
        (op("inputs: {x: {type: lst(int32)}}"), "did you mean 'list'?"),
        (op("inputs: {x: {type: int32, shape: [n]}}"), "a shape goes in parentheses"),
        (op("inputs: {x: {type: int32, shape: '(*a, *b)'}}"), "where one splat ends"),
        (op("inputs: {x: {type: int32, shape: (_n)}}"), "only a list can bind it"),
        (op("inputs: {x: {type: int32, shape: (n / 2)}}"), "divide with '//'"),
        (op(X, "outputs: {y: {type: int32, shape: (m + 1)}}"), "nothing binds 'm'"),
        (op(X, "outputs: {y: {type: int32, shape: (*n)}}"), "'n' is an integer, not several"),
        (op(X, "outputs: {y: {type: int32, shape: (x)}}"), "can read the input 'x' only if"),
        (op(X, "outputs: {y: {type: int32, shape: 'reduced(x, 0, true)'}}"), "write shape(x)"),
        (
            op("attrs: {segments: {type: int}}", "outputs: {y: {type: int32, shape: (segment)}}"),
            "did you mean 'segments'?",
        ),
        (op(IDS % "sortd"), "did you mean 'sorted'?"),
        (op(IDS % "index"), "write this rule as index(n)"),
        (op(IDS % "index(rows)"), "nothing binds 'rows'"),
        (op(IDS % "n + 1"), "is an integer, not a condition"),
        (op(IDS.replace("int32", "float32") % "index(n)"), "'index' is for integers"),
        (op(X, "requires: [given(x)]"), "takes the name of an optional input"),
        (op("attrs: {k: {type: int, default: 0, values: [k >= 1]}}"), "not hold for the defaults"),
        (op("attrs: {k: {type: int, default: 9223372036854775808}}"), "does not fit in 64 bits"),
        (op("attrs: {k: {type: str}}"), "did you mean 'string'?"),
        (op("attrs: {k: {type: list(int), default: 1}}"), "takes a list"),
        (op("attrs: {k: {type: int, default: 1, optional: true}}"), "keep one of them"),
        (op(X, "attrs: {x: {type: int}}"), "names both an input and an attr"),
        (op("outputs: {y: {type: list(int32)}}"), "a list output needs a 'length'"),
        (op("types: {T: any}", "inputs: {x: {type: T}, y: {type: mixed(T)}}"), "cannot be both"),
        (op("kernel: module.function"), "package.module:name"),
        (op("kernel: {numpi: 'a:b'}"), "did you mean 'numpy'?"),
        (op("gradient: B"), "there is no op 'B'"),
        (op(X, "examples: [{args: {}}]"), "lacks x"),
        (op(X, "examples: [{args: {x: [1], y: 2}}]"), "no argument of A called 'y'"),
        (op(X, "examples: [{args: {x: [[1], 2]}}]"), "different lengths"),
        (op(IDS % "sorted", "examples: [{args: {x: [1.5]}}]"), "x holds floats"),
        (op(IDS % "sorted", "examples: [{args: {x: [3000000000]}}]"), "not a value of dtype int32"),
        (op("family: [{a: B}]", name="A$b"), "there is no parameter 'b'"),
        (op("family: [{a: B, c: 1}, {a: C}]", name="A$a"), "the parameter 'c' is missing"),
        (op("family: [{a: B}, {a: B}]", name="A$a"), "'AB' is already defined"),
        (op("inputs: {from: {type: int32}, from_: {type: int32}}"), "both become 'from_'"),
        (op(name="RowSum") + op(name="Row_Sum")[5:], "both become"),
        (op(name="Rowsum") + op(name="RowSum")[5:], "ignores case"),
        (op("group: ab") + op("group: Ab", name="B")[5:], "ignores case"),
        (op("group: a.b") + op("group: a", name="B")[5:], "both become 'b' in Python"),
    ],
)
def test_a_mistake_gives_one_message(tmp_path, spec, message):
    (error,) = errors(write_project(tmp_path, spec))
    assert re.match(r"opdefs/ops.yaml:\d+:\d+: error: ", error)
    assert message in error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\n", "needs 'java_package'"),
        ("name: 9a\njava_package: a\n", "is not a project's name"),
        ("name: numpy\njava_package: a\n", "would shadow"),
        ("name: a\njava_package: a\ntargets: [pyton]\n", "did you mean 'python'?"),
        ("name: a\njava_package: a\noutput: /tmp/a\n", "relative to the project file"),
        ("name: a\njava_package: a\nspecs: gone\n", "no folder of specs"),
        ("format: 7\n", "upgrade opwright"),
    ],
)
def test_a_mistake_in_the_project_file(tmp_path, text, message):
    (write_project(tmp_path, op()) / "opwright.yaml").write_text(text)
    (error,) = errors(tmp_path)
    assert error.startswith("opwright.yaml:")
    assert message in error


def test_a_bad_name_hides_no_mistake_in_an_example_and_causes_none_in_its_users(tmp_path):
    misnamed = op(X, "outputs: {y: {type: float32}}", "examples: [{args: {}}]", name="my-op")
    user = op(X, "examples: [{args: {x: {op: my-op, args: {x: [1]}}}}]", name="B")
    first, second = errors(write_project(tmp_path, misnamed + user[5:]))
    assert "'my-op' is not a name" in first
    assert "lacks x" in second


def test_an_unreadable_file_does_not_hide_the_others(tmp_path):
    write_project(tmp_path, op("group: 1"))
    (tmp_path / "opdefs/latin.yaml").write_bytes("ops:\n  # größer\n".encode("latin-1"))
    first, second = errors(tmp_path)
    assert first.startswith("opdefs/latin.yaml:2:7: error: this is not UTF-8")
    assert second.startswith("opdefs/ops.yaml:4:12")


LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}]\n" for i in range(40))
MEMBERS = "family: [" + ", ".join(f"{{n: {i}}}" for i in range(3000)) + "]"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("ops: " + "[" * 100_000, "at most 64 deep"),
        ("#" * (16 * 2**20 + 1), "at most 16 MiB"),
        (LAUGHS, "at most 250,000 values"),
        ("ops: &a [*a]", "no such anchor"),
        (op(MEMBERS, "description: " + "x" * 100_000, name="A$n"), "at most 250,000 values"),
        (op(f"family: [{{n: {'x' * 99_999}}}]", "description: " + "$n " * 9999), "250,000 values"),
        (op(X, f"requires: [{'(' * 400}n{')' * 400}]"), "at most 32 deep"),
        (op(X, f"requires: [n{'+1' * 400} > 0]"), "at most 32 deep"),
        (op(X, f"requires: [n > {'1' * 5000}]"), "at most 1000 characters"),
    ],
    ids=lambda value: value[:12],
)
def test_a_limit_refuses(tmp_path, spec, message):
    (error,) = errors(write_project(tmp_path, spec))
    assert message in error


REACH = (FIXTURES / "reach/opdefs/reach.yaml").read_text(encoding="utf-8")
WORDS = [match.span() for match in re.finditer(r"\w+|\([^()\n]*\)|\[[^][\n]*\]", REACH)]
SWAPS = ["", "x", "T", "0", "-1", "[]", "{}", "()", "_", "null", "$Name", "Box", "[[1], x]", "type"]


@settings(max_examples=40)
@given(edits=st.lists(st.tuples(st.sampled_from(WORDS), st.sampled_from(SWAPS)), max_size=4))
def test_a_damaged_spec_generates_or_is_refused(tmp_path, edits):
    text = REACH
    for (start, end), swap in sorted(edits, reverse=True):
        text = text[:start] + swap + text[end:]
    write_project(tmp_path, text, settings="opaque_types: {Box: {class: 'a:Box'}}")
    try:
        contents = pipeline.render(pipeline.load(tmp_path))
    except UserError as error:
        assert re.match(r"opdefs/ops.yaml:\d+:\d+: error: ", str(error))
    else:
        for path, data in contents.items():
            assert not path.endswith(".py") or compile(data, path, "exec")
