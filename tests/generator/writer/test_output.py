"""What `opwright generate` writes, and what it leaves alone."""

import codecs
import errno
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest

from opwright_codegen import pipeline, writer
from opwright_codegen.cli import main
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.views import prose
from opwright_codegen.writer import manifest
from support import copy_fixture, opwright, symlink, write_project

OP = """
  {name}:
    group: {group}
    summary: {summary}
    inputs:
      x: {{type: float32}}
"""


def spec(name="First", group="one", summary="Does a thing."):
    return "ops:" + OP.format(name=name, group=group, summary=summary)


def snapshot(folder, read=Path.read_bytes):
    files = (path for path in (folder / "generated").rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): read(path) for path in files}


def stamps(folder):
    return snapshot(folder, lambda path: (path.stat().st_ino, path.stat().st_mtime_ns))


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(write_project(tmp_path, spec()))
    pipeline.generate(tmp_path)
    return tmp_path


def test_the_bytes_depend_only_on_the_specs(tmp_path):
    results = []
    for seed, locale, file in [("1", "C.UTF-8", "a.yaml"), ("2", "C", "z/z.YML")]:
        folder = copy_fixture("reach", tmp_path / f"in {seed}")
        (folder / "opdefs" / file).parent.mkdir(exist_ok=True)
        shutil.copy(
            copy_fixture("awkward", folder) / "opdefs/awkward.yaml", folder / "opdefs" / file
        )
        env = {"PYTHONHASHSEED": seed, "LC_ALL": locale, "PYTHONUTF8": "0"}
        assert opwright("generate", cwd=folder, env=env).returncode == 0
        results.append(snapshot(folder))
    assert results[0] == results[1]


def test_a_summary_reaches_all_four_targets_and_only_its_files_change(project):
    (project / "opdefs/other.yaml").write_text(spec("Second", "two"))
    pipeline.generate(project)
    before = stamps(project)
    pipeline.generate(project)
    assert stamps(project) == before

    write_project(project, spec(summary="Does another thing."))
    pipeline.generate(project)
    changed = {path for path, stamp in stamps(project).items() if stamp != before[path]}
    changed.remove(f"generated/{manifest.NAME}")
    assert {path.split("/")[1] for path in changed} == {"python", "java", "cpp", "docs"}
    assert all("Does another thing." in (project / path).read_text() for path in changed)


def test_check_names_stale_files_and_writes_nothing(project, capsys):
    assert main(["generate", "--check"]) == 0
    write_project(project, spec(group="two"))
    before = snapshot(project)
    assert main(["generate", "--check"]) == 1
    assert snapshot(project) == before
    out = capsys.readouterr().out
    assert "stale: generated/python/demo/two.py" in out
    assert "no longer generated: generated/python/demo/one.py" in out


def test_old_files_go_and_the_users_stay(project):
    notes = project / "generated/java/com/example/demo/op/one/notes.txt"
    notes.write_text("mine")
    write_project(project, spec(group="two"), name="renamed")
    pipeline.generate(project)
    assert [path for path in snapshot(project) if "/demo/" in path] == [
        notes.relative_to(project).as_posix()
    ]
    assert not (project / "generated/python/demo").exists()


@pytest.mark.parametrize("path", ["python/demo/two.py", "java/com/example/demo/op/two"])
def test_a_users_file_is_never_replaced(project, path):
    (project / "generated" / path).write_text("mine")
    write_project(project, spec(group="two"))
    before = snapshot(project)
    with pytest.raises(UserError, match=f"generated/{path}: error: opwright did not write this"):
        pipeline.generate(project)
    assert snapshot(project) == before


@pytest.mark.parametrize("line", ["../outside.txt", "generated/../../outside.txt", "/outside.txt"])
def test_the_manifest_cannot_reach_outside_the_project(project, line):
    (project.parent / "outside.txt").touch()
    with (project / "generated" / manifest.NAME).open("a") as file:
        print(line, file=file)
    with pytest.raises(UserError, match="is outside the project"):
        pipeline.generate(project)


def test_a_full_disk_leaves_the_earlier_output_whole(project, monkeypatch, capsys):
    before, write, room = snapshot(project), Path.write_bytes, iter(range(3))

    def write_until_full(path, data):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
        return write(path, data)

    write_project(project, spec(group="two"))
    monkeypatch.setattr(Path, "write_bytes", write_until_full)
    assert main(["generate"]) == 1
    assert os.strerror(errno.ENOSPC) in capsys.readouterr().err
    assert snapshot(project) == before


DIE = """
import os, sys
from opwright_codegen.cli import main
left = int(sys.argv[1])
def die(event, arguments):
    global left
    if event in ("os.rename", "os.remove") and "pycache" not in str(arguments):
        left -= 1
        if not left:
            os._exit(9)
sys.addaudithook(die)
main(["generate"])
"""


@pytest.mark.parametrize("step", [1, 3, 10])
def test_the_next_run_mends_one_that_was_killed(project, step):
    before = snapshot(project)
    write_project(project, spec("Second", "two"))
    assert subprocess.run([sys.executable, "-c", DIE, str(step)], check=False).returncode == 9
    write_project(project, spec())
    pipeline.generate(project)
    assert snapshot(project) == before


def test_a_run_waits_for_the_one_that_is_writing(project):
    write_project(project, spec("Second", "two"))
    build = pipeline.load(project)
    contents, before = pipeline.render(build), snapshot(project)
    with ThreadPoolExecutor(1) as pool, writer._exclusive(project):
        waiting = pool.submit(writer.write, build.project, contents)
        assert not wait([waiting], timeout=0.1).done
        assert snapshot(project) == before
    assert waiting.result().written


def test_two_runs_at_once(project, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(scratch := tmp_path_factory.mktemp("scratch")))
    write_project(project, spec("Second", "two"))
    runs = [subprocess.Popen([sys.executable, "-m", "opwright_codegen", "generate"]) for _ in "ab"]
    assert [run.wait() for run in runs] == [0, 0]
    assert main(["generate", "--check"]) == 0
    assert os.listdir(scratch) == []
    assert [path.name for path in project.rglob(".*")] == [".gitattributes"]


def test_a_file_that_is_rendered_with_crlf_is_not_always_stale(project):
    settings, contents = pipeline.load(project).project, {"generated/run.bat": b"echo\r\n"}
    assert writer.write(settings, contents)
    assert not writer.compare(settings, contents)


def test_a_checkout_with_crlf_and_editors_files_is_up_to_date(tmp_path, monkeypatch):
    monkeypatch.chdir(folder := copy_fixture("awkward", tmp_path))
    pipeline.generate(folder)
    for path in filter(Path.is_file, folder.rglob("*")):
        bom = codecs.BOM_UTF8 if path.suffix == ".yaml" else b""
        path.write_bytes(bom + path.read_bytes().replace(b"\n", b"\r\n"))
    symlink(folder / "opdefs/.#awkward.yaml", "someone@somewhere.1234")
    for name in ["#awkward.yaml#", "awkward.yaml~", "._awkward.yaml", "~$awkward.yaml"]:
        (folder / "opdefs" / name).write_bytes(b"\xff{")
    (folder / "opdefs/empty.yaml").write_text("# Nothing yet.\n")
    (folder / "opwright.yaml").rename(folder / "opwright.yml")
    assert main(["generate", "--check"]) == 0


def test_a_project_chooses_its_targets_and_their_folders(tmp_path):
    settings = "python_package: geomlib.ops\ntargets:\n  python: {output: src}\n  cpp:\n"
    pipeline.generate(write_project(tmp_path, spec(), name="my-lib", settings=settings))
    assert (tmp_path / "src/geomlib/ops/one.py").is_file()
    assert not (tmp_path / "src/geomlib/__init__.py").exists()
    assert (tmp_path / "generated/cpp/include/my_lib/ops/one_ops.h").is_file()
    assert sorted(os.listdir(tmp_path / "generated")) == [".gitattributes", "cpp", manifest.NAME]


def test_an_output_that_is_declared_like_an_input_keeps_its_own_doc(tmp_path):
    twins = """ops:
      Same:
        summary: Does nothing.
        inputs: {x: {type: float32, doc: Goes in.}}
        outputs: {x: {type: float32, doc: Comes out.}}
    """
    files = pipeline.render(pipeline.load(write_project(tmp_path, twins)))
    for name in ("core.py", "Same.java", "core_ops.h", "Same.md"):
        (text,) = (data for path, data in files.items() if path.endswith(f"/{name}"))
        assert text.index(b"Goes in.") < text.index(b"Comes out.")


@pytest.mark.parametrize(
    ("text", "wrapped"),
    [
        ("One two three\nfour.\n\nAs\nwritten.", "One two\nthree four.\n\nAs\nwritten."),
        ("- An item of a list", None),
        ("Would start - a list", None),
        ("```\n\ncode that is long\n\n```", None),
        ("a | b | c | d | e", None),
    ],
)
def test_only_running_text_is_wrapped_again(text, wrapped):
    assert prose.refill(text, 11) == (wrapped or text)


def test_many_flags_do_not_make_a_case_of_each_combination(tmp_path):
    flags = [f"f{i}" for i in range(40)]
    spec = f"""
    ops:
      A:
        summary: S.
        attrs: {{{", ".join(f"{name}: {{type: bool}}" for name in flags)}}}
        outputs: {{y: {{type: int32, present_if: {" or ".join(flags[:20])}}},
                  z: {{type: int32, present_if: {" or ".join(flags[20:])}}}}}
    """
    pipeline.generate(write_project(tmp_path, spec, settings="targets: python"))
    assert "f39: bool" in (tmp_path / "generated/python/demo/core.py").read_text()
