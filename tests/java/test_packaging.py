"""`opwright paths`, `opwright build java`, and the manual's programs."""

import re
import subprocess
import zipfile
from http.client import HTTPConnection
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from java import toolchain
from opwright_codegen import pipeline
from runtime.worker.projects import environment_for
from support import ROOT, copy_fixture, opwright, require_tool

CALLER = """
public final class Caller {
  public static void main(String[] args) {
    var tf = com.example.awkward.op.Ops.create();
    var x = tf.constant(new double[] {1});
    System.out.println(tf.text.string(x, x, x).asTensor());
  }
}
"""


@pytest.mark.parametrize(
    ("kind", "files"),
    [
        ("java", ["org/opwright/Graph.java", "org/opwright/op/Ops.java"]),
        ("cpp", ["opwright", "opwright"]),
        ("cmake", ["opwrightConfig.cmake"]),
    ],
)
def test_paths_prints_the_folders(tmp_path, kind, files):
    folders = opwright("paths", kind, cwd=tmp_path).stdout.splitlines()
    assert all(Path(x, name).exists() for x, name in zip(folders, files, strict=True))


@pytest.mark.slow
def test_a_jar_runs_from_a_path_with_spaces_given_only_its_python(tmp_path):
    require_tool("javac")
    project = copy_fixture("awkward", tmp_path)
    out = tmp_path / "my jars"
    built = opwright("build", "java", "--no-javadoc", "--out", out, cwd=project)
    assert built.returncode == 0, built.stderr
    assert sorted(map(Path, built.stdout.splitlines())) == sorted(out.iterdir())
    classes = zipfile.ZipFile(out / "awkward.jar").namelist()
    assert not [name for name in classes if name.startswith("org/")]
    assert (
        "com/example/awkward/op/Ops.java" in zipfile.ZipFile(out / "awkward-sources.jar").namelist()
    )
    pom = ElementTree.parse(out / "awkward.pom")
    assert [x.text for x in pom.findall(".//{*}artifactId")] == ["awkward", "opwright-runtime"]

    (tmp_path / "Caller.java").write_text(CALLER)
    jars = [out / "awkward.jar", out / "opwright-runtime.jar"]
    # As with `-cp 'build/*'`, which may put the sources first.
    everything = [*out.glob("*-sources.jar"), *jars]
    assert toolchain.javac(tmp_path / "classes", [tmp_path / "Caller.java"], *everything) == ""
    assert [x.name for x in (tmp_path / "classes").iterdir()] == ["Caller.class"]
    environment = environment_for(pipeline.generate(project)) | {"PATH": ""}
    python = f"-Dopwright.python={environment.pop('OPWRIGHT_PYTHON')}"
    command = toolchain.java_command([tmp_path / "classes", *jars], python, "Caller")
    assert toolchain.run(command, environment, inherit=False).stdout == "[3.0]\n"


def test_a_missing_jdk_is_a_clean_error(tmp_path):
    project = copy_fixture("awkward", tmp_path)
    built = opwright("build", "java", cwd=project, env={"PATH": "", "JAVA_HOME": ""})
    assert (built.returncode, built.stderr.count("\n")) == (1, 1)
    assert "JDK 17" in built.stderr
    assert not (project / "build").exists()


@pytest.mark.slow
def test_the_library_has_javadoc_and_its_jars_are_reproducible(tmp_path):
    require_tool("javadoc")
    assert opwright("build", "java", "--out", tmp_path / "a", cwd=ROOT).returncode == 0
    assert (
        opwright("build", "java", "--out", tmp_path / "b", "--no-javadoc", cwd=ROOT).returncode == 0
    )
    for path in (tmp_path / "b").iterdir():
        assert path.read_bytes() == (tmp_path / "a" / path.name).read_bytes()
    pages = zipfile.ZipFile(tmp_path / "a" / "opwright-javadoc.jar").namelist()
    assert "org/opwright/op/math/SegmentSum.html" in pages
    pages = zipfile.ZipFile(tmp_path / "a" / "opwright-runtime-javadoc.jar").namelist()
    assert "org/opwright/Session.html" in pages
    assert not [name for name in pages if "internal" in name]


def test_the_manual_and_the_example_print_what_they_say(tmp_path, compiled, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.save("table.npy", np.float32([[1, 2], [0, 0], [3, 4]]))
    pages = "".join((ROOT / "docs" / x).read_text("utf-8") for x in ("java.md", "serving.md"))
    blocks = re.findall(r"```java\n(.*?)```", pages, re.S)
    text = "\n".join(blocks)
    imports = "".join(re.findall(r"^import .*\n", text, re.M))
    body = "".join(f"{{\n{re.sub(r'(?m)^import .*', '', block)}}}\n" for block in blocks)
    manual = tmp_path / "Manual.java"
    main = f"public static void main(String[] a) throws Exception {{{body}}}"
    manual.write_text(f"{imports}class Manual {{ {main} }}")
    example = ROOT / "examples" / "java" / "Recommend.java"
    benchmark = ROOT / "benchmarks" / "bindings" / "java" / "Bench.java"
    assert toolchain.javac(tmp_path / "out", [manual, example, benchmark], compiled.classes) == ""
    for source in (manual, example):
        command = toolchain.java_command([tmp_path / "out", compiled.classes], source.stem)
        promised = re.findall(r"// prints (.*)", source.read_text())
        assert toolchain.run(command, compiled.environment).stdout.splitlines() == promised


@pytest.mark.slow
def test_the_example_service_answers(tmp_path, compiled):
    sources = [ROOT / "examples/java/Service.java"]
    sources.append(ROOT / "benchmarks/bindings/service/ServiceBench.java")
    assert toolchain.javac(tmp_path, sources, compiled.classes) == ""
    np.save(tmp_path / "table.npy", np.float32([[1, 0], [0, 1], [2, 2], [4, 0]]))
    command = toolchain.java_command(
        [tmp_path, compiled.classes], "Service", tmp_path / "table.npy", 0
    )
    with subprocess.Popen(command, env=compiled.environment, stdout=subprocess.PIPE) as service:
        try:
            connection = HTTPConnection("127.0.0.1", int(service.stdout.readline().split()[-1]))
            answers = []
            good = ["tastes?0,1;2,3", "recommend?0;1;1,2,3"]
            for path in [*good, "tastes?4", "tastes?x", "tastes", "recommend?0", "recommend?0;4"]:
                connection.request("GET", f"/{path}")
                answer = connection.getresponse()
                answers.append((answer.status, answer.read().decode()))
            connection.close()
        finally:
            service.kill()
    assert answers[0] == (200, "[[0.5, 0.5], [3.0, 1.0]]\n")
    assert answers[1] == (200, "[[3, 2, 1], [2, 1, 3]]\n")
    assert [status for status, _ in answers[2:]] == [400] * 5
