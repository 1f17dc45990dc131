"""Any legal spec gives headers that compile without a warning."""

import re

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from cpp.toolchain import compile_cleanly, compiler_output
from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.rendering import resources
from opwright_codegen.targets.cpp import names, text
from support import write_project

HARD_NAMES = """
    Attrs Const Placeholder Input InputList Output Scope Operation Tensor Node Status DataType
    operation node scope attrs value copy index std opwright detail internal v1 size_t int64_t
    kLibrary DT_FLOAT class namespace and template this requires errno stdin assert linux EOF NULL
    NAN SIZE_MAX st_mtime X
"""
HARD_TEXT = 'ends ??/\n*/ /* \\\n"\t\u202e \u2028 \x7f \\u00zz ??= \\ '


def op(**keys):
    return {"summary": "Does nothing.", **keys}


def project(folder, ops, **options):
    spec = yaml.safe_dump({"ops": ops}, sort_keys=False)
    return write_project(folder, spec, settings="targets: [cpp]", **options)


def hard_ops():
    """Each name is tried as an op's, and in each role inside an op of that name and of another."""
    for number, name in enumerate(HARD_NAMES.split()):
        tensor = {"type": "int32", "cpp": {"name": name}}
        attr = {"type": "list(int)", "cpp": {"name": name}}
        yield (
            f"Same{number}",
            op(
                cpp={"name": name},
                inputs={"x": tensor},
                attrs={"k": attr | {"default": [1]}},
                outputs={"y": tensor},
            ),
        )
        yield (
            f"Other{number}",
            op(
                inputs={"x": tensor | {"optional": True}},
                attrs={"k": attr, "n": {"type": "int", "default": 1}, "s": {"type": "string"}},
                outputs={"y": tensor | {"type": "list(int32)", "length": "n"}},
            ),
        )


def defaults_op():
    tensors = [
        {"data": [-(2**63), 2**63 - 1], "dtype": "int64"},
        {"data": 2**64 - 1, "dtype": "uint64"},
        {"data": [1e39, 1e-50, float("nan")], "dtype": "float32"},
        {"data": [0.5], "dtype": "float16"},
        {"data": ["1+2j"], "dtype": "complex64"},
        {"data": [[-3]], "dtype": "qint8"},
        {"shape": [0, 2], "dtype": "string"},
    ]
    defaults = {
        "int": -(2**63),
        "string": f"a\0{HARD_TEXT}",
        "list(string)": ["a", "b"],
        "shape": [],
        "list(shape)": [[]],
        "function": "builtins:len",
        "list(tensor)": tensors,
    }
    attrs = {
        f"a{i}": {"type": kind, "default": value, "doc": HARD_TEXT}
        for i, (kind, value) in enumerate(defaults.items())
    }
    more = {"more": {"type": "list(int32)", "optional": True, "doc": HARD_TEXT}}
    return op(description=HARD_TEXT, inputs=more, attrs=attrs)


USE = """
#include "select/client_session.h"
#include "select/ops/first_ops.h"
#include "select/ops/standard_ops.h"
using namespace select_;
static_assert(std::is_same_v<ops::LeftToo, ops::Left> && std::is_same_v<ops::RightToo, ops::Right>);
static_assert(std::is_class_v<ops::AttrsOp::Attrs> && std::is_class_v<ops::Const_>);
int main() {
  Scope root = Scope::NewRootScope();
  Output x = ops::Input(root, ops::Const(root, 1), ops::Input::Input__({2}));
  ops::class_(root, ops::Placeholder(root, DT_INT32)).operation.node();
  ops::Defaults(root, ops::Defaults::More({x, x}));
}
"""


def test_hard_names_and_text(tmp_path):
    ops = dict(hard_ops()) | {
        "Defaults": defaults_op(),
        "Left": op(group="first", cpp={"aliases": ["second.LeftToo", "standard.Left"]}),
        "Right": op(group="second", cpp={"aliases": ["first.RightToo"]}),
        "Old": op(deprecated=HARD_TEXT, cpp={"aliases": ["Older"]}, attrs=defaults_op()["attrs"]),
    }
    build = pipeline.generate(project(tmp_path, ops, name="select"))
    (tmp_path / "use.cc").write_text(USE + "using A = ops::Old;\nusing B = ops::Older;\n")
    finished = compiler_output("-std=gnu++17", "-fsyntax-only", tmp_path / "use.cc", builds=[build])
    remarks = re.findall(
        r"([\w.]+):(\d+):\d+: (?:warning|error): .*?(deprecated: ends|$)", finished.stderr, re.M
    )
    line = USE.count("\n") + 1
    expected = {("use.cc", str(number), "deprecated: ends") for number in (line, line + 1)}
    assert set(remarks) == expected, finished.stderr[:6000]


def test_every_macro_of_the_headers_is_reserved():
    header = resources.CPP_RUNTIME / "opwright" / "client_session.h"
    defined = compile_cleanly(
        "-std=gnu++17", "-dM", "-E", "-xc++", f"-include{header}", "/dev/null"
    )
    macros = re.findall(r"^#define ([A-Za-z]\w*)", defined, re.M)
    assert len(macros) > 500
    macros += ["DOMAIN", "OVERFLOW", "HUGE"]  # of macOS
    assert [name for name in macros if not names.is_reserved(name)] == []


@pytest.mark.slow
def test_any_word_of_the_headers_can_name_a_project(tmp_path):
    """One that fails here belongs in the target's globals.txt."""
    source = tmp_path / "names.cc"
    includes = '#include <iostream>\n#include "opwright/client_session.h"\n'
    source.write_text(includes)
    words = set(re.findall(r"\b[A-Za-z]\w*", compile_cleanly("-std=gnu++17", "-E", "-P", source)))
    assert {"labs", "tanh", "FILE"} <= words
    spellings = sorted(map(names.namespace, words | {"cexp"}))
    source.write_text(includes + "".join(f"namespace {name} {{}}\n" for name in spellings))
    compile_cleanly("-std=gnu++17", "-fsyntax-only", source)


@pytest.mark.parametrize(
    ("ops", "message"),
    [
        ({"A": op(group="a"), "B": op(group="b", cpp={"name": "A"})}, "both become 'A'"),
        ({"A": op(), "B": op(cpp={"aliases": ["A"]})}, "both become 'A'"),
        ({"A": op(group="a.b"), "B": op(group="a_b")}, "both become 'a_b_ops.h'"),
        ({"A": op(attrs={x: {"type": "int", "default": 1} for x in ("k", "K")})}, "become 'K'"),
        ({"A": op(inputs={x: {"type": "int32"} for x in ("new", "new_")})}, "become 'new_'"),
        ({"A": op(outputs={x: {"type": "int32"} for x in ("node", "node_")})}, "become 'node_'"),
    ],
)
def test_names_that_become_equal_are_reported(tmp_path, ops, message):
    with pytest.raises(UserError, match=rf"ops.yaml:\d+:\d+: error: .*{message} in C\+\+"):
        pipeline.load(project(tmp_path, ops))


def test_the_reference_shows_the_class(tmp_path):
    top = op(
        group="select",
        cpp={"aliases": ["Best"]},
        inputs={"x": {"type": "int32"}},
        attrs={"k": {"type": "int", "default": 1}},
        outputs={"y": {"type": "int32"}},
    )
    build = pipeline.load(project(tmp_path, {"Top": top, "Gone": op(cpp={"skip": True})}))
    gone, top = map(build.targets["cpp"].reference, build.project.ops)
    assert (gone, top.names) == (None, ("demo::ops::Top", "demo::ops::Best"))
    assert top.signature.startswith('#include "demo/ops/select_ops.h"\n')
    assert "  Top(const Scope& scope, Input x, const Attrs& attrs);\n" in top.signature
    assert "  static Attrs K(std::int64_t value);  // 1\n" in top.signature


HARD_CHARACTERS = st.text('a ?/\\*"`@<\n\r\t\0\x85\u202eé', max_size=120)


@given(HARD_CHARACTERS)
def test_text_never_leaves_a_comment(markdown):
    for line in text.doc_comment(markdown).splitlines():
        assert line.startswith("///")
        assert line.isprintable()
        assert not line.rstrip().endswith(("\\", "??/"))


@given(HARD_CHARACTERS)
def test_a_string_literal_reads_back(string):
    literal = text.string_literal(string)
    assert literal.isprintable()
    assert "??" not in literal
    assert literal[1:-1].encode().decode("unicode_escape").encode("latin-1") == string.encode()
