"""How Java unpacks a bundle. This one is small: its `python` only starts the tests' own."""

import os
import random
import shlex
import stat
import subprocess
import sys
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest

from java import toolchain
from opwright_codegen import bundling, pipeline
from opwright_codegen.bundling import contents
from opwright_codegen.languages.plugin import Bundle
from opwright_codegen.rendering import resources
from opwright_codegen.targets.java.bundle_jar import bundle_jar
from opwright_codegen.writer.trees import read_tree, write_tree
from runtime.worker.projects import environment_for, wait_until
from support import require_tool, write_project

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="bundles are for Linux")

SPEC = """
ops:
  Twice:
    summary: Doubles a vector.
    inputs: {x: {type: int32, shape: (n)}}
    outputs: {y: {type: int32, shape: (n)}}
    kernel: demo_kernels:twice
"""
RESULT = "[2, 4]\n"


@dataclass(frozen=True)
class App:
    build: pipeline.Build
    classes: Path
    files: dict
    jar: Path

    def command(self, *options, jars=None):
        class_path = [self.classes, *([self.jar] if jars is None else jars)]
        return toolchain.java_command(class_path, *options, "Probe")

    def run(self, home, *options, jars=None, **variables):
        command = self.command(f"-Djava.io.tmpdir={home}/tmp", *options, jars=jars)
        return toolchain.run(command, {"HOME": str(home), **variables}, inherit=False).stdout

    def is_whole(self, home):
        return read_tree(unpacked(home)) == self.files | {".lock": b""}


def jar_of(build, files, folder, platform=None):
    write_tree(folder / "files", files)
    contents.write_listing(folder / "files")
    listing = folder / "files" / contents.LISTING
    bundle = Bundle(folder / "files", listing, platform or bundling.this_platform(), ["demo"], "sh")
    write_tree(folder, bundle_jar(build, bundle, folder))
    return folder / "demo-bundle.jar"


def cache_in(home):
    return home / ".cache" / "opwright" / f"bundles-{os.geteuid()}"


def unpacked(home):
    (folder,) = cache_in(home).iterdir()
    return folder


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    require_tool("javac")
    folder = tmp_path_factory.mktemp("small bundle")
    build = pipeline.generate(write_project(folder, SPEC, "def twice(x):\n    return 2 * x\n"))
    roots = os.pathsep.join(map(str, [resources.JAVA_RUNTIME, build.project.folder("java")]))
    sources = ["-sourcepath", roots, Path(__file__).with_name("Probe.java")]
    assert toolchain.javac(folder / "classes", sources) == ""
    path = shlex.quote(environment_for(build)["PYTHONPATH"])
    files = {
        "bin/python": f'#!/bin/sh\nPYTHONPATH={path} exec "{sys.executable}" "$@"\n'.encode(),
        "lib/empty.py": b"",
        "lib/large.so": random.Random(0).randbytes(3_000_000),
        "lib/with space.txt": b"text",
    }
    return App(build, folder / "classes", files, jar_of(build, files, folder))


def test_it_is_unpacked_once_into_a_private_folder(app, tmp_path):
    assert app.run(tmp_path) == RESULT
    assert app.is_whole(tmp_path)
    assert stat.S_IMODE(cache_in(tmp_path).stat().st_mode) == 0o700
    before = [x.stat().st_ctime_ns for x in sorted(unpacked(tmp_path).rglob("*"))]
    assert app.run(tmp_path) == RESULT
    assert [x.stat().st_ctime_ns for x in sorted(unpacked(tmp_path).rglob("*"))] == before


def test_programs_may_start_together(app, tmp_path):
    command, environment = app.command("-Dprocesses=2"), {"HOME": str(tmp_path)}
    programs = [subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) for _ in "abc"]
    assert [x.communicate()[0].decode() for x in programs] == [RESULT] * 3
    assert app.is_whole(tmp_path)


def test_damage_and_a_kill_halfway_are_mended(app, tmp_path):
    app.run(tmp_path)
    folder = unpacked(tmp_path)
    with open(folder / "lib/large.so", "r+b") as same_size:
        same_size.write(b"other bytes")
    (folder / "lib/empty.py").unlink()
    (folder / "bin/python").chmod(0o600)
    (folder / ".partial").write_text("what a killed program was writing")
    assert app.run(tmp_path) == RESULT
    assert app.is_whole(tmp_path)


def test_a_write_that_fails_is_explained_and_leaves_nothing(app, tmp_path):
    limited = ["/bin/sh", "-c", 'ulimit -f 2000; exec "$@"', "sh", *app.command()]
    printed = toolchain.run(limited, {"OPWRIGHT_CACHE_DIR": str(tmp_path)}, inherit=False).stdout
    assert "cannot be unpacked. Set OPWRIGHT_CACHE_DIR" in printed
    assert "File too large" in printed
    assert [x.name for x in tmp_path.rglob("*") if x.is_file()] == [".lock"]


@pytest.mark.parametrize(
    "damage", [lambda x: x[:-2000000], lambda x: x.replace(x[9000:9008], b"8" * 8)]
)
def test_a_damaged_jar_is_named(app, tmp_path, damage):
    with zipfile.ZipFile(app.jar) as whole, zipfile.ZipFile(tmp_path / "bad.jar", "w") as bad:
        for name in whole.namelist():
            data = whole.read(name)
            bad.writestr(name, damage(data) if name.endswith(".zip") else data)
    assert "its jar is damaged" in app.run(tmp_path, jars=[tmp_path / "bad.jar"])


def test_a_folder_that_others_can_write_to_is_passed_over(app, tmp_path):
    cache_in(tmp_path).mkdir(parents=True)
    cache_in(tmp_path).chmod(0o777)
    assert app.run(tmp_path) == RESULT
    assert not list(cache_in(tmp_path).iterdir())
    assert list((tmp_path / "tmp").glob("opwright-bundles-*/demo-*/bin/python"))
    chosen = str(cache_in(tmp_path).parent)
    assert "other users can write to it" in app.run(tmp_path, OPWRIGHT_CACHE_DIR=chosen)


def test_a_named_python_wins_and_an_active_environment_does_not(app, tmp_path):
    assert "/no/python (OPWRIGHT_PYTHON)" in app.run(tmp_path, OPWRIGHT_PYTHON="/no/python")
    assert not cache_in(tmp_path).exists()
    assert app.run(tmp_path, VIRTUAL_ENV=sys.prefix) == RESULT


def test_a_bundle_for_another_machine_is_passed_over(app, tmp_path):
    other = jar_of(app.build, app.files, tmp_path, "linux-other")
    assert f"no bundle for {bundling.this_platform()} has [demo]" in app.run(tmp_path, jars=[other])


def test_old_copies_are_removed_unless_they_are_running(app, tmp_path):
    days_unused = {"demo-0": 1, "demo-1": 2, "demo-2": 3, "demo-3": 4, "x-0": 29, "x-1": 31}
    cache_in(tmp_path).mkdir(0o700, parents=True)
    sleep = Path(require_tool("sleep")).read_bytes()
    for name, days in days_unused.items():
        folder = cache_in(tmp_path) / f"{name}{'0' * 15}"
        write_tree(folder, {"bin/python": sleep})
        os.utime(folder, (0, time.time() - days * 24 * 3600))
    python = cache_in(tmp_path) / f"demo-3{'0' * 15}/bin/python"
    python.chmod(0o700)
    with subprocess.Popen(["sleep", "60"], executable=python) as running:
        try:
            wait_until(lambda: Path(f"/proc/{running.pid}/exe").resolve() == python.resolve())
            assert app.run(tmp_path) == RESULT
        finally:
            running.kill()
    left = {x.name[:-15] for x in cache_in(tmp_path).glob(f"*{'0' * 15}")}
    assert left == {"demo-0", "demo-1", "demo-3", "x-0"}
