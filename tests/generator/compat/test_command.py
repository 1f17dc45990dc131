"""The `opwright diff` command, and the verdicts that test_callers.py does not prove."""

import json
import re
import subprocess

import pytest

from opwright_codegen import cli
from opwright_codegen.compat import compare, versions
from opwright_codegen.compat.findings import RULES
from opwright_codegen.toolchain import api_of
from support import FIXTURES, ROOT, require_tool, symlink, write_project

PAGE = (ROOT / "docs" / "diff.md").read_text(encoding="utf-8")
BEFORE, AFTER = re.findall(r"```yaml title=.opdefs.*?\n(.*?)```", PAGE, re.DOTALL)
ALL = "python java cpp"


@pytest.fixture
def diff(monkeypatch, capsys):
    def run(folder, *arguments):
        monkeypatch.chdir(folder)
        status = cli.main(["diff", *map(str, arguments)])
        return status, *capsys.readouterr()

    return run


def commit(repository):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    for arguments in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "A version"]:
        command = [require_tool("git"), *identity, *arguments]
        subprocess.run(command, cwd=repository, check=True, capture_output=True)


def test_the_sessions_on_the_page(tmp_path, diff):
    commit(write_project(tmp_path, BEFORE))
    assert diff(tmp_path, "HEAD") == (0, "0 breaking changes, 0 warnings\n", "")
    write_project(tmp_path, AFTER)
    for arguments, shown in re.findall(r"\$ opwright diff (.*?)\n(.*?)```", PAGE, re.DOTALL):
        status, out, _ = diff(tmp_path, *arguments.split())
        assert status == 1
        assert out.startswith(shown.removesuffix("...\n"))
    assert (tmp_path / "opdefs" / "ops.yaml").read_text() == AFTER


def test_the_page_lists_every_rule():
    breaking, warnings = (
        re.findall(r"^\| `([a-z-]+)` \|", part, re.MULTILINE) for part in PAGE.split("## Warnings")
    )
    assert dict.fromkeys(breaking, "breaking") | dict.fromkeys(warnings, "warning") == RULES


@pytest.mark.parametrize("specs", ["opdefs", "../../opdefs", "link"])
def test_a_revision_of_a_project_in_a_subfolder(tmp_path, diff, specs):
    folder = write_project(tmp_path / "libs" / "gé om", BEFORE, settings=f"specs: {specs}")
    write_project(tmp_path, BEFORE, name="outer")
    symlink(folder / "link", "../../opdefs")
    (tmp_path / ".gitattributes").write_text("*.yaml export-ignore\n")
    commit(tmp_path)
    (folder / specs / "ops.yaml").write_text("ops: {}")
    commit(tmp_path)
    assert diff(folder, "HEAD")[0] == 0
    status, out, _ = diff(folder, "HEAD~1", "--format", "json")
    (finding,) = json.loads(out)["findings"]
    assert (status, finding["rule"], finding["op"]) == (1, "op-removed", "TopK")
    assert finding["location"] == {
        "file": f"{specs}/ops.yaml",
        "line": 2,
        "column": 3,
        "version": "old",
    }


def test_a_revisions_links_are_followed_and_none_is_made(tmp_path, diff, monkeypatch):
    folder = write_project(tmp_path / "repository", "ops: {}")
    (folder / "kept").mkdir()
    (folder / "kept/top_k.txt").write_text(BEFORE)
    (folder / "opwright.yaml").rename(folder / "kept/settings")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/far.yml").write_text("ops: {Far: {summary: Waits.}}")
    links = {
        "opwright.yaml": "kept/settings",
        "chain": "kept",
        "opdefs/top_k.yaml": "../chain/top_k.txt",
        "opdefs/notes": "../kept/top_k.txt",
        "opdefs/again": ".",
        "opdefs/far": tmp_path / "outside",
        "opdefs/.#lock.yaml": "someone@somewhere",
        "unrelated": "nowhere",
    }
    for name, target in links.items():
        symlink(folder / name, target)
    commit(folder)
    symlink(folder / "opdefs/loop", "loop")
    commit(folder)
    for name in ("loop", "top_k.yaml", "far"):
        (folder / "opdefs" / name).unlink()
    monkeypatch.delattr("os.symlink")
    findings = json.loads(diff(folder, "HEAD~1", "--format", "json")[1])["findings"]
    assert {x["op"]: x["location"]["file"] for x in findings} == {
        "TopK": "opdefs/top_k.yaml",
        "Far": "opdefs/far/far.yml",
    }
    assert "opdefs/loop is a link to something that cannot be reached" in diff(folder, "HEAD")[2]


def test_what_cannot_be_compared(tmp_path, diff):
    folder = write_project(tmp_path / "new", BEFORE)
    broken = write_project(tmp_path / "broken", "ops: {A: {}}")

    def error(old):
        status, out, err = diff(folder, "--", old)
        assert (status, out) == (1, "")
        return err

    assert "neither a folder with an opwright.yaml nor a git revision" in error("v1")
    assert error(broken).startswith(f"The old version, {broken}, has mistakes:\nopdefs/ops.yaml:1")
    (tmp_path / ".gitignore").write_text("new")
    commit(tmp_path)
    assert "there is no new/opwright.yaml in the revision 'HEAD'" in error("HEAD")
    assert all("nor a git revision" in error(old) for old in ("v1", "--help", "opdefs"))


def test_warnings_pass_and_outdated_examples_are_no_obstacle(tmp_path, diff):
    write_project(tmp_path / "old", BEFORE, settings="targets: {java: {}, gone: {templates: t}}")
    write_project(tmp_path, BEFORE + "    deprecated: Sort.\n    examples: [{args: {y: 1}}]")
    assert diff(tmp_path, "old")[:2] == (
        0,
        "opdefs/ops.yaml:2:3: warning op-deprecated [java]: TopK: it is deprecated: Sort.\n"
        "0 breaking changes, 1 warning\n",
    )


ACCEPTED = """
    accepted_breaks:
      - {rule: [rule-tightened, group-changed], op: TopK, reason: Nobody asks for none.}
"""


def test_a_known_break_is_accepted(tmp_path, diff):
    write_project(tmp_path / "old", BEFORE)
    write_project(tmp_path, AFTER, settings=ACCEPTED)
    status, out, err = diff(tmp_path, "old")
    assert (status, err) == (0, "")
    assert "accepted group-changed [cpp]: TopK: it moved" in out
    assert out.endswith("  Nobody asks for none.\n0 breaking changes, 0 warnings, 2 accepted\n")
    report = json.loads(diff(tmp_path, "old", "--format", "json")[1])
    assert not report["breaking"]
    assert {x["accepted"] for x in report["findings"]} == {"Nobody asks for none."}


@pytest.mark.parametrize(
    ("earlier", "edit", "message"),
    [
        ("", ("TopK", "Other"), "rule-tightened of Other is accepted, but there is no such"),
        ("", ("op: TopK, ", ""), "rule-tightened of the project is accepted, but"),
        ("", ("tightened", "tightend"), "opwright.yaml:5:13: error: there is no rule 'rule-tig"),
        ("", ("Nobody asks for none.", "' '"), "say why the break is accepted"),
        ("", (", reason: Nobody asks for none.", ""), "an accepted break needs 'reason'"),
        (ACCEPTED, ("", ""), "the old version has this entry too"),
    ],
)
def test_an_entry_accepts_only_its_own_break(tmp_path, diff, earlier, edit, message):
    write_project(tmp_path / "old", BEFORE, settings=earlier)
    write_project(tmp_path, AFTER, settings=ACCEPTED.replace(*edit))
    status, _, err = diff(tmp_path, "old")
    assert status == 1
    assert message in err


def verdict(old, new):
    found = {}
    for finding in compare(versions.load(old), versions.load(new), api_of):
        found.setdefault(finding.rule, set()).update(finding.languages)
    return found


def expected(rules):
    return {rule: set(languages.split()) for rule, languages in rules.items()}


@pytest.mark.parametrize("folder", [FIXTURES / "awkward", FIXTURES / "reach", ROOT])
def test_a_project_is_compatible_with_itself(folder):
    assert verdict(folder, folder) == {}


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [("A", "C", "op-renamed"), ("AB", "C", "op-removed"), ("A", "CD", "op-removed")],
)
def test_an_op_is_called_renamed_only_if_there_is_no_doubt_to_what(tmp_path, old, new, rule):
    for folder, names in ("old", old), ("new", new):
        write_project(
            tmp_path / folder, "ops:" + "".join(f"\n  {x}: {{summary: S.}}" for x in names)
        )
    assert list(verdict(tmp_path / "old", tmp_path / "new")) == [rule]


TOTAL = "inputs: {x: {type: int32, shape: (n)}}, outputs: {y: {type: int32, shape: ()}}"
BOX = "opaque_types: {Box: {class: 'a:Box'}}"
SETTINGS = f"name: demo\njava_package: a.b\n{BOX}\n"


@pytest.mark.parametrize(
    ("before", "after", "rules"),
    [
        ("demo", "other", {"package-renamed": "python cpp"}),
        ("demo", "other\npython_package: demo\ncpp_namespace: demo", {}),
        ("a.b", "a.b.c", {"package-renamed": "java"}),
        ("demo", "demo\npython_package: demo.ops", {"package-renamed": "python"}),
        ("demo", "demo\ntargets: [python, cpp]", {"target-removed": "java"}),
        ("demo", "demo\nversion: 2.0\noutput: out\ndescription: New.", {}),
        ("a:Box", "b:Box", {"opaque-type-changed": "python"}),
        (BOX, "", {"opaque-type-changed": "python"}),
    ],
)
def test_the_project_file(tmp_path, before, after, rules):
    for name, text in ("old", SETTINGS), ("new", SETTINGS.replace(before, after)):
        (write_project(tmp_path / name, BEFORE) / "opwright.yaml").write_text(text)
    assert verdict(tmp_path / "old", tmp_path / "new") == expected(rules)


TWO = "types: {T: real, U: real}, inputs: {a: {type: T}, b: {type: U}}"
ONE = "types: {T: real}, inputs: {a: {type: T}, b: {type: T}}"
PARTS = "inputs: {a: {type: list(int32), length: N}}, attrs: {N: {type: int, values: [%s]}}"
HELD = "types: {T: {one_of: float, default: %s}}, inputs: {a: {type: Box(T)}}"
SCALED = "types: {T: %s}, inputs: {a: {type: T}}, outputs: {z: {type: T}}"


@pytest.mark.parametrize(
    ("old", "new", "rules"),
    [
        (TWO, ONE, {"dtypes-tied": ALL}),
        (ONE, TWO, {"java-types-changed": "java"}),
        (TWO, TWO.replace("T: real, U: real", "U: real, T: real"), {}),
        (
            TWO + ", outputs: {z: {type: T}}",
            TWO + ", outputs: {z: {type: U}}",
            {"output-type-changed": ALL},
        ),
        (SCALED % "[float32]", SCALED % "float", {"plain-dtype-changed": "python"}),
        (
            SCALED % "{one_of: float, default: float32}",
            SCALED % "float",
            {"default-removed": "python"},
        ),
        (
            "inputs: {a: {type: float64}}, outputs: {z: {type: float64}}",
            SCALED % "float",
            {"java-generics-changed": "java"},
        ),
        ("outputs: {z: {type: real}}", "outputs: {z: {type: integer}}", {}),
        ("outputs: {z: {type: float}}", "outputs: {z: {type: real}}", {"output-type-changed": ALL}),
        (
            "outputs: {z: {type: bool}}",
            "outputs: {z: {type: bool, optional: true}}",
            {"output-type-changed": ALL},
        ),
        (
            "outputs: {y: {type: bool}}",
            "outputs: {z: {type: bool}}",
            {"output-renamed": "java cpp"},
        ),
        (
            "attrs: {k: {type: int}, n: {type: int}}, outputs: {z: {type: list(bool), length: k}}",
            "attrs: {k: {type: int}, n: {type: int}}, outputs: {z: {type: list(bool), length: n}}",
            {"output-shape-changed": ALL, "rule-tightened": ALL},
        ),
        (HELD % "float32", HELD % "float64", {"default-changed": "java cpp"}),
        (PARTS % "N >= 1", PARTS % "at_least(2)", {"rule-tightened": ALL}),
        (PARTS % "N >= 2", PARTS % "N >= 3", {"rule-tightened": ALL}),
        (PARTS % "at_least(2)", PARTS % "N >= 1", {}),
        ("inputs: {a: {type: bool}}", "inputs: {a: {type: list(bool)}}", {"type-changed": ALL}),
        ("inputs: {a: {type: Box}}", "inputs: {a: {type: any}}", {"type-changed": ALL}),
        (
            "inputs: {a: {type: bool}}",
            "inputs: {a: {type: bool, reference: true}}",
            {"type-changed": "python"},
        ),
        (
            "inputs: {a: {type: bool, optional: true}}",
            "inputs: {a: {type: bool}}",
            {"argument-required": ALL},
        ),
        (
            "inputs: {a: {type: bool}}",
            "inputs: {a: {type: bool, optional: true}}",
            {"argument-moved": ALL},
        ),
        (
            "inputs: {a: {type: bool, shape: (n)}}, attrs: {k: {type: int, default: 1}}",
            "inputs: {a: {type: bool, shape: (n)}}, attrs: {k: {type: int, default: 1},"
            " least: {type: int, default: 1, values: [least <= n]}}",
            {"rule-tightened": ALL},
        ),
        (
            "attrs: {k: {type: string}}",
            "attrs: {k: {type: string, one_of: [a]}}",
            {"choice-removed": ALL},
        ),
        ("attrs: {k: {type: string, one_of: [a]}}", "attrs: {k: {type: string}}", {}),
        ("attrs: {k: {type: float, default: nan}}", "attrs: {k: {type: float, default: .nan}}", {}),
        (
            "attrs: {k: {type: tensor, default: [1]}}",
            "attrs: {k: {type: tensor, default: [[1]]}}",
            {"default-changed": ALL},
        ),
        (
            "attrs: {k: {type: int, default: 1}}",
            "attrs: {k: {type: int, optional: true}}",
            {"default-removed": ALL},
        ),
        (
            "attrs: {k: {type: value, default: 2}}",
            "attrs: {k: {type: value, default: 2.0}}",
            {"default-changed": ALL},
        ),
        (
            "inputs: {k: {type: any, loose: true}}",
            "attrs: {k: {type: string, loose: true}}",
            {"type-changed": "java cpp"},
        ),
        ("inputs: {k: {type: int64}}", "attrs: {k: {type: int}}", {"type-changed": ALL}),
        (
            "attrs: {k: {type: int, default: 1}}",
            "attrs: {k: {type: int, default: 1}, more: {type: int, optional: true, loose: true}}",
            {"output-type-changed": "python"},
        ),
        ("python: {aliases: [b.c]}", "group: core", {"name-removed": "python"}),
        ("kernel: 'a:b'", "group: core", {"kernel-removed": ALL}),
        ("gradient: 'a:b'", "group: core", {"gradient-removed": "python"}),
        (f"{TOTAL}, combine: {{over: n, by: sum}}", TOTAL, {"combine-removed": "python"}),
        ("kernel: 'a:b'", "kernel: {numba: 'c:d'}, gradient: Op, shape_function: 'e:f'", {}),
    ],
)
def test_an_op(tmp_path, old, new, rules):
    for name, body in ("old", old), ("new", new):
        write_project(tmp_path / name, f"ops: {{Op: {{summary: An op., {body}}}}}", settings=BOX)
    assert verdict(tmp_path / "old", tmp_path / "new") == expected(rules)
