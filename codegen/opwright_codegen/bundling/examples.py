"""Runs the examples in a bundle. That proves it whole, and leaves their compiled code in it."""

import json
import os
import py_compile
import tempfile
from collections.abc import Mapping, Sequence
from importlib.util import source_from_cache
from pathlib import Path

from opwright_codegen.bundling import tools
from opwright_codegen.bundling.inside import startup, trial
from opwright_codegen.bundling.interpreter import Layout
from opwright_codegen.languages.registry import HOST
from opwright_codegen.pipeline import Build

# These would choose other kernels than a user's machine does, or keep compiled code elsewhere.
_SETTINGS = ("NUMBA_", "OPWRIGHT_", "PYTHON")


def run_and_keep_compiled(layout: Layout, builds: Sequence[Build], packages: Sequence[str]) -> None:
    environment = {k: v for k, v in os.environ.items() if not k.startswith(_SETTINGS)}
    environment["OPWRIGHT_CACHE_DIR"] = str(layout.kernels)
    # The examples have to run, so this machine can compile only for CPUs that it can stand in for.
    cpus = startup.supported_cpus() if (layout.packages / "numba").is_dir() else []
    with tempfile.TemporaryDirectory(prefix="opwright-") as scratch:
        job = Path(scratch, "job.json")
        job.write_text(json.dumps({"packages": packages, "examples": _examples(builds)}), "utf-8")
        for settings in [startup.numba_settings(cpu) for cpu in cpus] or [{}]:
            _run(layout, job, environment | settings)
    if cpus:
        layout.kernels.mkdir(parents=True, exist_ok=True)
        (layout.root / startup.COMPILED_FOR).write_text("".join(f"{cpu}\n" for cpu in cpus))
    _make_bytecode_portable(layout.root)


def _examples(builds: Sequence[Build]) -> list[tuple[str, str]]:
    """The place of each, and its Python as the docs show it."""
    return [
        (f"{example.location}: error: the example of {op.name}", source)
        for build in builds
        for op in build.project.ops
        for example in op.examples
        if example.refusal is None and (source := build.languages[HOST].example(op, example))
    ]


def _run(layout: Layout, job: Path, environment: Mapping[str, str]) -> None:
    tools.run(
        [layout.python, "-c", Path(trial.__file__).read_text("utf-8"), job],
        "the ops do not run in the bundle. If `opwright test` passes, then the wheel lacks a "
        "file, or pyproject.toml lacks a dependency",
        cwd=job.parent,
        environment=environment,
    )


def _make_bytecode_portable(root: Path) -> None:
    """Python wrote it for the modules that were used, but tied it to their files' dates."""
    for cached in sorted(root.rglob("__pycache__/*.pyc")):
        source = Path(source_from_cache(str(cached)))
        py_compile.compile(
            str(source),
            str(cached),
            dfile=str(source.relative_to(root)),
            optimize=0,
            invalidation_mode=py_compile.PycInvalidationMode.CHECKED_HASH,
        )
