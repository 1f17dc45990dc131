import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from filelock import FileLock

from java import toolchain
from opwright_codegen import pipeline
from opwright_codegen.rendering import resources
from runtime.worker import projects

_PROJECTS = ("awkward", "reach", "faulty")


@dataclass(frozen=True)
class Compiled:
    classes: Path
    log: str
    environment: dict

    def command(self, *arguments):
        return toolchain.java_command([self.classes], *arguments)

    def run(self, *arguments):
        return toolchain.run(self.command(*arguments), self.environment)


@pytest.fixture(scope="session")
def compiled(tmp_path_factory):
    """The runtime, our library, the fixtures and the programs. xdist's processes share it."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "java with spaces"
    log = folder / "log"
    with FileLock(folder.with_suffix(".lock")):
        if not log.exists():
            shutil.rmtree(folder, ignore_errors=True)
            roots = [resources.JAVA_RUNTIME, resources.JAVA_LIBRARY, toolchain.PROGRAMS]
            for name in _PROJECTS:
                project = Path(shutil.copytree(projects.SOURCES[name], folder / name))
                settings = (project / "opwright.yaml").read_text().splitlines(keepends=True)
                kept = [line for line in settings if not line.startswith("targets:")]
                (project / "opwright.yaml").write_text("".join(kept) + "targets: [python, java]\n")
                roots.append(pipeline.generate(project).project.folder("java"))
            log.write_text(toolchain.javac(folder / "classes", toolchain.sources_in(*roots)))
    environment = projects.environment_for(*(pipeline.load(folder / x) for x in _PROJECTS))
    return Compiled(
        folder / "classes", log.read_text(), environment | toolchain.LIBRARY_ENVIRONMENT
    )
