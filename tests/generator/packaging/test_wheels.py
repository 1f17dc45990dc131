"""What the wheel and the sdist of an author's project hold."""

import shutil
import subprocess
import tarfile
import zipfile
from importlib.util import find_spec

import pytest

from opwright_codegen import pipeline
from opwright_codegen.packaging.scaffold import create_project
from opwright_codegen.writer.trees import read_tree, write_tree
from support import ROOT, opwright, require, require_tool, symlink

PACKAGE = "generated/python/geom"
HOOK = "codegen/opwright_codegen/packaging/hatch_build.py"
LITTER = ["a.py.orig", "a.py.BAK", "a.py.bak2", "a.orig.py", "a.py~", "#a.py#", "a_BASE_12.py"]


@pytest.fixture
def project(tmp_path):
    create_project(tmp_path / "geom", "geom")
    pipeline.generate(tmp_path / "geom")
    return tmp_path / "geom"


def build(folder, kind):
    require(find_spec("hatchling"), "hatchling is not installed")
    from hatchling.builders.sdist import SdistBuilder
    from hatchling.builders.wheel import WheelBuilder

    builder = {"sdist": SdistBuilder, "wheel": WheelBuilder}[kind](str(folder))
    (path,) = builder.build(directory=str(folder.parent / "dist"), versions=["standard"])
    return path


def in_wheel(folder):
    with zipfile.ZipFile(build(folder, "wheel")) as wheel:
        return {name for name in wheel.namelist() if ".dist-info/" not in name}


def git_init(folder, excluded):
    subprocess.run([require_tool("git"), "init", "-q", "--template=", folder], check=True)
    write_tree(folder, {".git/info/exclude": excluded})


def test_private_files_are_left_out(project, tmp_path):
    wanted = {"geom_kernels.py", "geom/table.csv", *read_tree(project / "generated/python")}
    git_init(project, b"mine.txt\n")
    private = [*LITTER, ".env", "ours.txt", "mine.txt", "nested.txt", "../../../notes.txt"]
    write_tree(project / PACKAGE, dict.fromkeys([*private, "table.csv"], b""))
    write_tree(project, {".gitignore": b"ours.txt\n/generated/python/geom/_*\n"})
    write_tree(project / PACKAGE, {".gitignore": b"nested.txt\npy.typed\n"})
    shutil.copy(project / PACKAGE / "signal.py", project / PACKAGE / "signal.py.orig")
    assert in_wheel(project) == wanted

    with tarfile.open(build(project, "sdist")) as sdist:
        files = {x.name.partition("/")[2]: sdist.extractfile(x).read() for x in sdist}
    others = {"pyproject.toml", "hatch_build.py", ".gitignore", "PKG-INFO"}
    assert {x.removeprefix("generated/python/") for x in files} == wanted | others
    write_tree(tmp_path / "unpacked", files)
    assert in_wheel(tmp_path / "unpacked") == wanted


@pytest.mark.parametrize("target", ["outside", "outside/key.txt"])
def test_a_link_out_of_the_project_stops_the_build(project, tmp_path, target):
    write_tree(tmp_path, {"outside/key.txt": b"secret"})
    symlink(project / PACKAGE / "link", tmp_path / target)
    for kind in ("wheel", "sdist"):
        with pytest.raises(ValueError, match=r"link\S* leads out of the project"):
            build(project, kind)
    write_tree(project, {".gitignore": b"link\n"})
    assert not [name for name in in_wheel(project) if "link" in name]


def test_an_artifact_is_published_although_git_ignores_it(project):
    write_tree(
        project, {".gitignore": b"*.bin\n", f"{PACKAGE}/a.bin": b"", f"{PACKAGE}/b.bin": b""}
    )
    settings = project / "pyproject.toml"
    settings.write_text(settings.read_text() + 'artifacts = ["a.bin"]\n')
    assert [name for name in in_wheel(project) if name.endswith(".bin")] == ["geom/a.bin"]


def test_the_output_may_be_a_hidden_folder(project):
    wanted = in_wheel(project)
    (project / "generated").rename(project / ".made")
    settings = project / "pyproject.toml"
    settings.write_text(settings.read_text().replace("generated/", ".made/"))
    assert in_wheel(project) == wanted


def test_an_import_copies_no_private_file(tmp_path):
    source = b"try:\n    import tokens\nexcept ImportError:\n    pass\ndef same(x): return x\n"
    files = dict.fromkeys(["tokens.py", "old/key.txt", "old/a.py.bak", "old/table.csv"], b"")
    write_tree(tmp_path / "work", files | {"old/__init__.py": source, "../outside.txt": b""})
    git_init(tmp_path / "work", b"key.txt\ntokens.py\n")
    symlink(tmp_path / "work/old/link.txt", tmp_path / "outside.txt")
    done = opwright("import", "python", "old", "--out", tmp_path / "new", cwd=tmp_path / "work")
    assert done.returncode == 0, done.stderr
    assert list(read_tree(tmp_path / "new/old")) == ["__init__.py", "table.csv"]
    assert not (tmp_path / "new/tokens.py").exists()
    assert "Git ignores it\n    old/key.txt, tokens.py" in done.stdout


@pytest.mark.parametrize(
    ("name", "content", "is_compiled"),
    [
        ("_fast.cpython-311-x86_64-linux-gnu.so", b"", True),
        ("libfast.so.1.2", b"", True),
        ("FAST.DLL", b"", True),
        ("solver", b"\x7fELF", True),
        ("notes.so.txt", b"MZ", False),
        ("libfast.so.orig", b"\x7fELF", False),  # It is left out.
    ],
)
def test_a_wheel_with_compiled_code_is_for_one_platform(project, name, content, is_compiled):
    write_tree(project / PACKAGE, {name: content})
    path = build(project, "wheel")
    assert path.endswith("-py3-none-any.whl") != is_compiled
    with zipfile.ZipFile(path) as wheel:
        assert (b"Purelib: false" in wheel.read("geom-0.1.0.dist-info/WHEEL")) == is_compiled


def test_opwright_publishes_every_template_and_no_private_file(tmp_path):
    folder, templates = tmp_path / "opwright", read_tree(ROOT / "templates", "*.jinja")
    write_tree(folder / "templates", templates)
    settings = ("pyproject.toml", HOOK, "README.md", ".gitignore")
    write_tree(folder, {name: (ROOT / name).read_bytes() for name in settings})
    private = ["notes.txt", "runtime/.env", "runtime/mine.txt", "templates/init/a.jinja.orig"]
    write_tree(folder, dict.fromkeys(private, b""))
    git_init(folder, b"mine.txt\n")
    packed = {f"opwright_codegen/_data/templates/{x}" for x in templates}
    assert in_wheel(folder) == {HOOK.removeprefix("codegen/"), *packed}
    with tarfile.open(build(folder, "sdist")) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    assert names == {*settings, "PKG-INFO", *(f"templates/{x}" for x in templates)}
