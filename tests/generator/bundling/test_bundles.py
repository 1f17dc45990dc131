"""`opwright build bundle`, and programs that run with nothing but what it writes."""

import os
import shutil
import subprocess
import sys
import zipfile
from argparse import Namespace

import pytest

from java import toolchain as java
from opwright_codegen import bundling, pipeline
from opwright_codegen.bundling import contents, own_wheel
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.packaging.scaffold import create_project
from opwright_codegen.writer.trees import write_tree
from pages import snippets
from support import ROOT, opwright, require_tool, write_project

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bundles are for Linux")

PAGE = {title: text for _, title, text in snippets(ROOT / "docs/deploying.md") if title}
SECOND_SPEC = """
ops:
  Where:
    summary: Says what this Python can import.
    outputs: {path: {type: string, shape: ()}}
    kernel: second_kernels:where
    examples: [{args: {}}]
"""
SECOND_KERNELS = """
import sys

def where():
    return ":".join(sys.path)
"""
BOTH = """
public final class Both {
  public static void main(String[] arguments) {
    var geom = com.example.geom.op.Ops.create();
    System.out.println(geom.signal.movingSum(geom.constant(new float[] {1, 2, 3})).asTensor());
    System.out.println(com.example.second.op.Ops.create().where().asTensor().getObject());
  }
}
"""


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """The jars of two projects, and a bundle of both. The second needs opwright's runtime."""
    require_tool("javac")
    folder = tmp_path_factory.mktemp("real bundle")
    for name in ("geom", "second"):
        create_project(folder / name, name)
    shutil.rmtree(folder / "second/opdefs")
    write_project(folder / "second", SECOND_SPEC, SECOND_KERNELS, name="second")
    package = pipeline.generate(folder / "geom").project.folder("python") / "geom"
    pipeline.generate(folder / "second")
    write_tree(package, {".env": b"secret", "notes.py.orig": b"secret"})
    (folder / "geom/LICENSE").write_text("The licence of geom")
    for name, *product in [
        ("geom", "java", "--no-javadoc"),
        ("second", "java", "--no-javadoc"),
        ("geom", "bundle", "--with", "../second"),
    ]:
        quick = {"PIP_NO_BUILD_ISOLATION": "0"}  # which, to pip, turns isolation off
        done = opwright("build", *product, "--out", folder / "out", cwd=folder / name, env=quick)
        assert done.returncode == 0, done.stderr
    return folder / "out"


@pytest.fixture
def hostile(tmp_path):
    """An environment with no Python, whose settings would break one that heeded them."""
    version = f"python{sys.version_info.major}.{sys.version_info.minor}"
    poison = b"import os; os._exit(3)\n"
    user_site = f".local/lib/{version}/site-packages"
    write_tree(tmp_path, {"path/numpy.py": poison, f"{user_site}/poison.pth": poison})
    return {
        "HOME": str(tmp_path),
        "PYTHONPATH": f"{tmp_path}/path",
        "PYTHONHOME": "/no",
        "PATH": "",
    }


@pytest.mark.slow
def test_it_holds_licences_and_nothing_private_or_needless(built):
    bundle = built / "geom-bundle"
    (packages,) = bundle.glob("lib/*/site-packages")
    installed = {x.name.partition("-")[0] for x in packages.glob("*.dist-info")}
    assert installed == {"geom", "second", "numpy", "opwright"}
    assert [x.name for x in packages.glob("opwright_*")] == ["opwright_runtime"]
    assert not [x for x in bundle.rglob("*") if x.name in (".env", "notes.py.orig")]
    assert (bundle / "licenses/geom-0.1.0/LICENSE").read_text() == "The licence of geom"
    with zipfile.ZipFile(built / "geom-bundle.jar") as jar:
        licensed = {x.split("/")[3].partition("-")[0] for x in jar.namelist() if "licenses/" in x}
    assert licensed >= {"geom", "numpy", "python"}


@pytest.mark.slow
def test_its_python_loads_only_the_libraries_that_it_says(built, hostile):
    bundle = built / "geom-bundle"
    code = "import ctypes, hashlib, lzma, numpy; print(open('/proc/self/maps').read())"
    maps = java.run([bundle / "bin/python", "-c", code], hostile, inherit=False).stdout
    loaded = {line.split(maxsplit=5)[-1] for line in maps.splitlines() if ".so" in line}
    names = {os.path.basename(x).split(".so")[0] for x in loaded if not x.startswith(str(bundle))}
    glibc = {"libc", "libm", "libdl", "libpthread", "librt", "libutil"}
    others = {x for x in names - glibc if not x.startswith("ld-")}
    assert others == {"libgcc_s", "libstdc++", "libz"}
    assert all(f"{x}.so" in (bundle / "README.txt").read_text() for x in others)


@pytest.mark.slow
def test_a_fat_jar_serves_two_projects_with_no_python(built, hostile, tmp_path):
    jars = [built / f"{x}.jar" for x in ("geom", "second", "opwright-runtime", "geom-bundle")]
    (tmp_path / "Both.java").write_text(BOTH)
    assert java.javac(tmp_path / "classes", [tmp_path / "Both.java"], *jars) == ""
    with zipfile.ZipFile(tmp_path / "fat.jar", "w") as fat:
        fat.write(tmp_path / "classes/Both.class", "Both.class")
        for jar in map(zipfile.ZipFile, jars):
            with jar:
                for name in set(jar.namelist()) - set(fat.namelist()):
                    fat.writestr(name, jar.read(name))
    command = java.java_command([tmp_path / "fat.jar"], "Both")
    sums, path = java.run(command, hostile, inherit=False).stdout.splitlines()
    assert sums == "[3.0, 5.0]"
    assert all(x.startswith(f"{tmp_path}/.cache/opwright/") for x in path.split(":"))


@pytest.mark.slow
def test_jlink_makes_an_image_that_runs_alone(built, hostile, tmp_path):
    write_tree(tmp_path, {x: PAGE[x].encode() for x in ("module-info.java", "app/Main.java")})
    names = ("geom", "opwright-runtime", "geom-bundle")
    modules = os.pathsep.join([*(f"{built}/{x}.jar" for x in names), f"{tmp_path}/classes"])
    sources = ["--module-path", modules, *tmp_path.rglob("*.java")]
    assert java.javac(tmp_path / "classes", sources) == ""
    jlink = [require_tool("jlink"), "-J-XX:TieredStopAtLevel=1", "--module-path", modules]
    java.run([*jlink, "--add-modules", "app", "--output", tmp_path / "image"], {})
    command = [tmp_path / "image/bin/java", "--module", "app/app.Main"]
    assert java.run(command, hostile, inherit=False).stdout == "[3.0, 5.0, 7.0]\n"


@pytest.mark.slow
def test_cmake_builds_and_installs_a_program_from_the_folder_alone(built, hostile, tmp_path):
    write_tree(tmp_path, {x: PAGE[x].encode() for x in ("CMakeLists.txt", "main.cc")})
    (tmp_path / "geom-bundle").symlink_to(built / "geom-bundle")
    cmake, build = require_tool("cmake"), tmp_path / "build"
    java.run([cmake, "-S", tmp_path, "-B", build], {})
    java.run([cmake, "--build", build], {})
    java.run([cmake, "--install", build, "--prefix", tmp_path / "installed"], {})
    moved = (tmp_path / "installed").rename(tmp_path / "moved here")
    for program in build / "app", moved / "bin/app":
        assert java.run([program], hostile, inherit=False).stdout == "[3, 5, 7]\n"

    def failure(**variables):
        done = subprocess.run([program], env=hostile | variables, capture_output=True, text=True)
        return done.stderr

    assert "/no/python (OPWRIGHT_PYTHON)" in failure(OPWRIGHT_PYTHON="/no/python")
    next(moved.rglob("_multiarray_umath.*.so")).write_bytes(b"cut short")
    assert "is damaged: lib/" in failure()


def build_bundle(folder):
    return bundling.build_bundle(pipeline.load(folder), Namespace(out=folder / "out", others=[]))


def test_what_cannot_be_bundled_is_refused(tmp_path, monkeypatch):
    write_project(tmp_path, SECOND_SPEC, SECOND_KERNELS, name="second")
    with pytest.raises(UserError, match="run `opwright generate`"):
        build_bundle(tmp_path)
    pipeline.generate(tmp_path)
    with pytest.raises(UserError, match=r"has no pyproject\.toml"):
        build_bundle(tmp_path)
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(UserError, match="only be built on Linux"):
        build_bundle(tmp_path)
    assert not (tmp_path / "out").exists()


def test_only_an_untouched_bundle_is_replaced(tmp_path):
    write_tree(tmp_path, {"lib/a b.py": b""})
    with pytest.raises(UserError, match="did not write this"):
        contents.refuse_foreign(tmp_path)
    contents.write_listing(tmp_path)
    write_tree(tmp_path, {"lib/__pycache__/a.pyc": b""})
    contents.refuse_foreign(tmp_path)
    write_tree(tmp_path, {"lib/table.npy": b""})
    with pytest.raises(UserError, match=r"table\.npy: error: opwright did not write this"):
        contents.refuse_foreign(tmp_path)


@pytest.mark.parametrize(
    ("source", "packages", "requirements"),
    [
        ("# Generated by opwright.\nimport opwright_runtime.v1", ["opwright_runtime"], "numpy"),
        ("EVENT = 'numba:compiler_lock'", ["opwright_runtime"], "numpy"),
        ("def f():\n    import numba", ["opwright_runtime"], "numba"),
        ("import opwright.math", ["opwright", "opwright_kernels", "opwright_runtime"], "numba"),
        (
            "K('opwright_kernels.x:f')",
            ["opwright", "opwright_kernels", "opwright_runtime"],
            "numba",
        ),
    ],
)
def test_opwright_brings_what_the_kernels_use(tmp_path, source, packages, requirements):
    with zipfile.ZipFile(tmp_path / "demo-1-py3-none-any.whl", "w") as theirs:
        theirs.writestr("demo.py", source)
    wheel = own_wheel.build([tmp_path / "demo-1-py3-none-any.whl"], [], tmp_path)
    with zipfile.ZipFile(wheel) as ours:
        assert sorted({x.split("/")[0] for x in ours.namelist() if x.endswith(".py")}) == packages
        (about,) = [ours.read(x).decode() for x in ours.namelist() if x.endswith("METADATA")]
    assert ("Requires-Dist: numba" in about) == (requirements == "numba")
    assert "jinja2" not in about
