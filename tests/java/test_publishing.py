"""POMs, and a project that gets the jars from Maven."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from java import toolchain
from java.test_packaging import CALLER
from opwright_codegen import pipeline
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.targets.java.jars import build_jars
from opwright_codegen.targets.java.poms import Pom, is_ours
from pages import snippets
from runtime.worker.projects import environment_for
from support import ROOT, copy_fixture, require, require_tool, write_project

DEBIAN_REPOSITORY = Path("/usr/share/maven-repo")
(MANUAL,) = [
    text for language, _, text in snippets(ROOT / "docs/deploying.md") if language == "yaml"
]
CONSUMER = """
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>com.example</groupId><artifactId>consumer</artifactId><version>1</version>
  <properties>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
  </properties>
  <dependencies><dependency>
    <groupId>com.example.awkward</groupId><artifactId>awkward</artifactId><version>0.1.0</version>
  </dependency></dependencies>
  <build><plugins><plugin>
    <artifactId>maven-compiler-plugin</artifactId>
    <configuration>
      <showWarnings>true</showWarnings>
      <compilerArgs><arg>-Xlint:all</arg><arg>-Werror</arg></compilerArgs>
    </configuration>
  </plugin></plugins></build>
</project>
"""


def pom_of(folder, settings):
    project = pipeline.load(write_project(folder, "ops: {}", settings=settings)).project
    return Pom("com.example", "demo", "1", "", project.publishing).render()


def leaves(pom):
    def walk(element, path):
        path = [*path, element.tag.rpartition("}")[2]]
        if not len(element):
            yield f"{'/'.join(path[1:])}={element.text}"
        for child in element:
            yield from walk(child, path)

    return list(walk(ElementTree.fromstring(pom), []))[5:]


def test_the_manuals_keys_reach_the_pom(tmp_path):
    assert leaves(pom_of(tmp_path, MANUAL)) == [
        "url=https://example.com/geom",
        "licenses/license/name=Apache-2.0",
        "licenses/license/url=https://www.apache.org/licenses/LICENSE-2.0",
        "developers/developer/name=The geom team",
        "developers/developer/email=geom@example.com",
        "scm/connection=scm:git:https://example.com/geom.git",
        "scm/url=https://example.com/geom.git",
    ]


def test_a_first_key_may_stand_alone_and_text_stays_text(tmp_path):
    settings = """
    licenses: [MIT, 0BSD]
    developers: Größe & <Co> -->
    scm: {url: "https://a.example/?b&c", connection: "scm:hg:x", developer_connection: "scm:hg:y"}
    """
    assert leaves(pom_of(tmp_path, settings)) == [
        "licenses/license/name=MIT",
        "licenses/license/name=0BSD",
        "developers/developer/name=Größe & <Co> -->",
        "scm/connection=scm:hg:x",
        "scm/url=https://a.example/?b&c",
        "scm/developerConnection=scm:hg:y",
    ]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("url: example.com", "is not a URL"),
        ("scm: git@example.com:geom.git", "is not a URL"),
        ("scm: {url: 'https://a', connection: 'https://a'}", "scm:git:URL"),
        ("licenses: [{url: 'https://a'}]", "a license needs 'name'"),
        ("developers: [{name: A, mail: b}]", "'email'"),
        ('developers: "a\\0"', "is not one line of text"),
        ("developers: [[a]]", "expected text"),
    ],
)
def test_mistakes_are_located(tmp_path, setting, message):
    with pytest.raises(UserError, match=rf"opwright.yaml:3:\d+: error: .*{message}"):
        pom_of(tmp_path, setting)


def test_a_pom_is_replaced_unless_it_was_edited(tmp_path):
    full, bare = pom_of(tmp_path, MANUAL), pom_of(tmp_path, "")
    assert is_ours(full, bare)
    assert not is_ours(full.replace(b"Apache", b"Other"), full)
    # As the first release wrote them, and as its users completed them.
    assert is_ours(bare.rpartition(b"<!--")[0], full)
    assert not is_ours(full.rpartition(b"<!--")[0], full)


@pytest.mark.slow
def test_a_maven_project_compiles_without_a_warning_and_runs(tmp_path):
    needed = [
        f"apache/maven/plugins/maven-{x}-plugin" for x in ("compiler", "install", "resources")
    ]
    for name in [*needed, "junit/junit-bom"]:
        require((DEBIAN_REPOSITORY / "org" / name).is_dir(), f"{name} is missing: see .ci/run")
    repository = shutil.copytree(DEBIAN_REPOSITORY, tmp_path / "repository", copy_function=_link)
    maven = [require_tool("mvn"), "--offline", "--batch-mode", f"-Dmaven.repo.local={repository}"]
    quick = {"MAVEN_OPTS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}

    project = copy_fixture("awkward", tmp_path)
    with open(project / "opwright.yaml", "a", encoding="utf-8") as settings:
        settings.write(MANUAL)
    build = pipeline.generate(project)
    build_jars(build, tmp_path / "jars", javadoc=False)
    consumer = tmp_path / "consumer"
    (consumer / "src/main/java").mkdir(parents=True)
    (consumer / "src/main/java/Caller.java").write_text(CALLER)
    (consumer / "pom.xml").write_text(CONSUMER)
    maven += ["--file", consumer / "pom.xml"]
    for pom in (tmp_path / "jars").glob("*.pom"):
        files = [f"-Dfile={pom.with_suffix('.jar')}", f"-DpomFile={pom}"]
        toolchain.run([*maven, "install:install-file", *files], quick)
    toolchain.run([*maven, "compile"], quick)

    jars = [*repository.glob("com/example/**/*.jar"), *repository.glob("org/opwright/**/*.jar")]
    command = toolchain.java_command([consumer / "target/classes", *jars], "Caller")
    assert toolchain.run(command, environment_for(build)).stdout == "[3.0]\n"


def _link(source, target):
    Path(target).symlink_to(source)
