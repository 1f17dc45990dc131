"""A run touches only files that are inside its own folders and provably its own."""

import errno
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opwright_codegen import pipeline, writer
from opwright_codegen.cli import main
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.languages.target import NOTICE
from opwright_codegen.writer import manifest
from opwright_codegen.writer.trees import read_tree, write_tree
from support import FIXTURES, WINDOWS, require_tool, symlink, write_project

MANIFEST = f"generated/{manifest.NAME}"
PAGE = "generated/docs/ops/A.md"
SITE = {"index.html": b"home", "assets/stylesheets/a.css": b"", "old/index.html": b"old"}


def spec(*names):
    return "ops:\n" + "".join(f"  {name}: {{summary: Does {name}.}}\n" for name in names)


def configure(folder, text="", ops="A", name="demo"):
    targets = "" if "targets" in text else "targets: [python, docs]\n"
    return write_project(folder, spec(*ops), name=name, settings=targets + text)


def append(path, text):
    with path.open("a") as file:
        print(text, file=file)


def refused(folder, match):
    before = read_tree(folder.parent)
    with pytest.raises(UserError, match=match):
        pipeline.generate(folder)
    assert read_tree(folder.parent) == before


def forget_digests(path):
    """Make a manifest as version 0.1 wrote it."""
    path.write_text("".join(f"{name}\n" for name in manifest.read(path, "").files))


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(folder := configure(tmp_path / "p"))
    pipeline.generate(folder)
    return folder


def test_what_is_removed_is_named(project, capsys):
    pipeline.generate(configure(project, ops="B"))
    assert capsys.readouterr().out == f"removed {PAGE}\n"


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("path", ["demo_kernels.py", "opdefs/ops.yaml", "generated/docs/mine.md"])
def test_a_stray_line_removes_nothing(project, path, old):
    (project / "generated/docs/mine.md").write_text("mine")
    if old:
        forget_digests(project / MANIFEST)
    append(project / MANIFEST, f"<<<<<<< HEAD\n=======\n{path}\n>>>>>>> other")
    refused(project, f"^{path}: error: .* remove its line")


def test_a_digest_proves_nothing_outside_the_output(project):
    shutil.copy(project / PAGE, project / "copy.md")
    append(project / MANIFEST, f"copy.md  sha256:{manifest.digest((project / PAGE).read_bytes())}")
    refused(project, "^copy.md: error: this is outside")


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("ops", ["A", "B"])
def test_a_page_that_its_author_rewrote_is_neither_replaced_nor_removed(project, ops, old):
    if old:
        forget_digests(project / MANIFEST)
    (project / PAGE).write_text("# Mine")
    refused(configure(project, ops=ops), f"^{PAGE}: error: ")
    assert main(["generate", "--check"]) == 1


def test_an_edit_under_the_notice_is_undone_but_not_lost(project, capsys):
    generated = (project / PAGE).read_text()
    append(project / PAGE, "mine")
    refused(configure(project, ops="B"), f"^{PAGE}: error: this is no longer generated")
    pipeline.generate(configure(project))
    assert (project / PAGE).read_text() == generated
    assert Path(capsys.readouterr().out.split()[-1]).read_text() == generated + "mine\n"


def test_a_module_written_by_hand_is_never_adopted(project):
    mine = project / "generated/python/demo/extras.py"
    mine.write_text(f"# {NOTICE}\n")
    assert main(["generate", "--check"]) == 0
    for name in ("demo", "renamed"):
        pipeline.generate(configure(project, ops="B", name=name))
    assert os.listdir(mine.parent) == [mine.name]
    assert mine.name not in (project / MANIFEST).read_text()


@pytest.mark.parametrize("ops", ["AB", "B"])
@pytest.mark.parametrize("link", [PAGE, "generated/docs/ops"])
def test_no_link_inside_the_output_is_followed(project, link, ops):
    (project / link).rename(project.parent / "elsewhere")
    symlink(project / link, project.parent / "elsewhere")
    (project / "opdefs/ops.yaml").write_text(spec(*ops).replace("Does", "Did"))
    refused(project, f"{link}.*: error: ")


@pytest.mark.skipif(not WINDOWS, reason="only Windows keeps names for devices")
@pytest.mark.parametrize(
    ("ops", "path"),
    [("A: {summary: S., group: aux}", "op/aux"), ("Con: {summary: S.}", "core/Con.java")],
)
def test_the_name_of_a_device_is_refused(tmp_path, ops, path):
    write_project(tmp_path / "project", f"ops: {{{ops}}}")
    refused(tmp_path / "project", f"{path}: error: Windows keeps the name")


def test_a_target_may_be_a_link_to_another_file_system(project, monkeypatch):
    (project / "generated/docs").rename(elsewhere := project.parent / "elsewhere")
    symlink(project / "generated/docs", elsewhere)

    def replace(source, target, real=os.replace):
        if "staging" in str(source) and "generated/docs" in Path(target).as_posix():
            raise OSError(errno.EXDEV, "another device")
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    pipeline.generate(configure(project, ops="B"))
    assert os.listdir(elsewhere / "ops") == ["B.md"]


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("name", ["demo", "other"])
def test_two_projects_cannot_share_an_output(tmp_path, name, old):
    pipeline.generate(configure(tmp_path / "p", "output: ../out"))
    if old:
        forget_digests(tmp_path / "out" / manifest.NAME)
    refused(configure(tmp_path / "q", "output: ../out", "B", name), r"^\.\./out/")


def test_a_project_that_moved_still_owns_its_output(tmp_path):
    pipeline.generate(configure(tmp_path / "p", "output: ../out"))
    pipeline.generate(configure((tmp_path / "p").rename(tmp_path / "q"), "output: ../out", "B"))
    assert os.listdir(tmp_path / "out/docs/ops") == ["B.md"]


@pytest.mark.parametrize("old", [False, True])
@pytest.mark.parametrize("output", ["gen", "generated/v2", ".", "../out"])
def test_a_new_output_retires_the_old_one_but_not_a_backup(project, output, old):
    if old:
        forget_digests(project / MANIFEST)
    backup = read_tree(shutil.copytree(project / "generated", project / "backup"))
    configure(project, f"output: {output}")
    assert main(["generate", "--check"]) == 1
    assert main(["generate"]) == main(["generate", "--check"]) == 0
    assert not any((project / path).exists() for path in (MANIFEST, "generated/python"))
    assert read_tree(project / "backup") == backup


def test_an_output_may_be_moved_by_hand(project):
    (project / "generated").rename(project / "gen")
    pipeline.generate(configure(project, "output: gen", "B"))
    assert os.listdir(project / "gen/docs/ops") == ["B.md"]


def test_a_target_that_moves_takes_its_files_along(project):
    for folder in ("src", "lib"):
        pipeline.generate(configure(project, f"targets: {{python: {{output: {folder}}}}}"))
    assert not (project / "src").exists()


@pytest.mark.parametrize("first", ["generated", "before"])
def test_the_wheel_must_follow_the_output(tmp_path, monkeypatch, capsys, first):
    project = tmp_path / "geom"
    assert main(["init", str(project)]) == 0
    monkeypatch.chdir(project)
    pyproject, settings = project / "pyproject.toml", (project / "opwright.yaml").read_text()
    pyproject.write_text(pyproject.read_text().replace("generated/", f"{first}/"))
    for output in (first, "gen"):
        (project / "opwright.yaml").write_text(f"{settings}output: {output}")
        assert main(["generate"]) == 0
    assert not (project / first).exists()
    assert "pyproject.toml: warning: " in capsys.readouterr().err
    while f"{first}/python" in (text := pyproject.read_text()):
        for command in (["test"], ["generate", "--check"]):
            assert main(command) == 1
            assert "pyproject.toml: error: the wheel is built from" in capsys.readouterr().err
        pyproject.write_text(text.replace(f"{first}/python", "gen/python", 1))
    assert main(["generate", "--check"]) == 0


def test_the_output_of_the_release_is_taken_over(tmp_path):
    shutil.copytree(FIXTURES.parent / "frozen/0.1.0/generated", tmp_path / "generated")
    pipeline.generate(configure(tmp_path))
    left = {path for path in read_tree(tmp_path / "generated") if "__pycache__" not in path}
    listed = {path.partition("/")[2] for path in manifest.read(tmp_path / MANIFEST, "").files}
    assert left == listed | {manifest.NAME, ".gitattributes"}
    assert not any("reach" in path for path in left)


@pytest.mark.parametrize("resolve", [None, "--ours", "--theirs"])
def test_generating_mends_a_merge(project, resolve):
    require_tool("git")

    def git(*arguments):
        who = ["-c", "user.name=A", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.run(["git", *who, *arguments], capture_output=True, text=True).stdout

    def commit(op):
        (project / f"opdefs/{op}.yaml").write_text(spec(op))
        pipeline.generate(project)
        git("add", "-A")
        git("commit", "-m", op)

    git("init", "-b", "one")
    commit("Z")
    git("branch", "two")
    commit("B")
    git("checkout", "two")
    commit("C")
    assert "CONFLICT" in (said := git("merge", "one"))
    assert f"conflict in {MANIFEST}" not in said
    if resolve:
        git("checkout", resolve, "generated")
    (project / "opdefs/B.yaml").unlink()
    assert main(["generate"]) == main(["generate", "--check"]) == 0
    assert sorted(os.listdir(project / "generated/docs/ops")) == ["A.md", "C.md", "Z.md"]


TREES = st.dictionaries(
    st.sampled_from(["generated/a", "generated/b/c", "generated/b/d"]), st.binary(max_size=2)
)


@settings(max_examples=40)
@given(first=TREES, second=TREES, third=TREES, steps=st.integers(0, 5))
def test_any_run_can_follow_one_that_died(tmp_path_factory, first, second, third, steps):
    project = pipeline.load(configure(tmp_path_factory.mktemp("died"))).project
    writer.write(project, first)
    left = iter(range(steps))

    def replace(source, target, real=os.replace):
        next(left)
        real(source, target)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "replace", replace)
        try:
            writer.write(project, second)
        except StopIteration:
            assert next(left, None) is None
    writer.write(project, third)
    assert read_tree(project.root, "generated/**/?") == third


@pytest.mark.parametrize("old", [False, True])
def test_a_copied_site_leaves_its_original_alone(project, old):
    model, original, copy = pipeline.load(project).project, project / "v1", project / "v2"
    site = SITE | {
        "old/index.html": b'<meta name="generator" content="zensical-0">',
        "javadoc/a.js": b"a",
    }
    writer.write_site(model, original, site)
    if old:
        (original / manifest.NAME).write_text("".join(f"v1/{path}\n" for path in site))
    before = read_tree(shutil.copytree(original, copy))
    (copy / "CNAME").touch()
    writer.write_site(model, copy, {"index.html": b"new", "assets/stylesheets/a.css": b""})
    assert read_tree(original) == before
    assert sorted(os.listdir(copy)) == ["CNAME", "assets", "index.html", manifest.NAME]


def test_a_site_shares_no_folder(project):
    model = pipeline.load(project).project
    other = pipeline.load(configure(project.parent / "q", name="other")).project
    writer.write_site(model, project.parent / "www", SITE)
    before = read_tree(project.parent)
    for owner, out in [
        (model, "p/generated"),
        (model, "p"),
        (other, "p/generated"),
        (other, "www"),
    ]:
        with pytest.raises(UserError, match="choose another with --out"):
            writer.write_site(owner, project.parent / out, SITE)
    assert read_tree(project.parent) == before
    refused(configure(project, "output: ../www"), "what `opwright docs` wrote")


def test_init_follows_no_link(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    symlink(tmp_path / "opdefs", "elsewhere")
    assert main(["init", str(tmp_path), "--name", "geom"]) == 1
    assert read_tree(tmp_path) == {}


@pytest.mark.slow
def test_build_replaces_only_its_own_jars_and_poms(project, capsys):
    require_tool("javac")
    configure(project, "targets: [java]")
    build = ["build", "java", "--no-javadoc"]
    assert main(build) == main(build) == 0
    with zipfile.ZipFile(project / "build/demo.jar", "a") as jar:
        jar.writestr("LICENSE", "mine")
    pom = project / "build/demo.pom"
    pom.write_text(pom.read_text().replace("</project>", "<licenses/></project>"))
    before = read_tree(project)
    assert main(build) == 1
    assert capsys.readouterr().err.count("opwright did not write this") == 2
    assert read_tree(project) == before


@pytest.mark.parametrize(
    "path", ["demo/core/__init__.py", "demo/core.abi3.so", "demo/_ops/__init__.py", "demo.py"]
)
def test_a_module_of_the_users_may_not_have_a_generated_ones_name(tmp_path, monkeypatch, path):
    project = configure(tmp_path / "project")
    pipeline.generate(project)
    write_tree(project / "generated/python", {path: b""})
    refused(project, f"{path}: error: Python cannot import both this and generated/python/demo/")
    monkeypatch.chdir(project)
    assert main(["generate", "--check"]) == 1


def test_a_generated_module_may_become_a_package_and_a_module_again(tmp_path):
    project = configure(tmp_path / "project")
    write_tree(project / "generated/python/demo", {"core/table.csv": b"", "core.py.orig": b""})
    for group, path in ("core", "core.py"), ("core.inner", "core/inner.py"), ("core", "core.py"):
        (project / "opdefs/ops.yaml").write_text(f"ops: {{A: {{summary: S., group: {group}}}}}")
        pipeline.generate(project)
        assert (project / "generated/python/demo" / path).is_file()
