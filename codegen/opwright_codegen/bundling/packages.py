"""Builds each project's wheel, and has pip install them with what they require."""

import re
import shutil
import sys
import tempfile
from collections.abc import Sequence
from importlib import metadata
from pathlib import Path

from opwright_codegen.bundling import own_wheel, tools
from opwright_codegen.console.diagnostics import UserError
from opwright_codegen.languages.target import MARK
from opwright_codegen.model import Project

_PIP = [sys.executable, "-P", "-m", "pip", "--no-input", "--disable-pip-version-check"]
# pip refuses all the constraints if one version has another form, as some of Debian's do.
_VERSION = re.compile(r"\d+(\.\d+)*((a|b|rc)\d+)?(\.post\d+)?(\.dev\d+)?(\+[\w.]+)?")


def build_wheel(project: Project, scratch: Path) -> Path:
    """The project's own build system decides what is published, so private files stay out."""
    if not any((project.root / name).is_file() for name in ("pyproject.toml", "setup.py")):
        raise UserError(
            f"error: a bundle holds the project's wheel, but {project.root} has no pyproject.toml "
            "to build one from. `opwright init` in an empty folder writes one to copy"
        )
    folder = Path(tempfile.mkdtemp(dir=scratch))
    command: list[str | Path] = [*_PIP, "wheel", "--no-deps", "--wheel-dir", folder, project.root]
    tools.run(command, f"pip could not build the wheel of {project.name}")
    return next(folder.glob("*.whl"))


def install(
    target: Path,
    projects: Sequence[Project],
    wheels: Sequence[Path],
    requirements: Sequence[str],
    scratch: Path,
) -> None:
    wanted = list(requirements)
    if not all(x.bundles_runtime for x in projects):
        wanted.append(own_wheel.NAME)
    # Nobody can install it later, and any caller may pass a tensor of that dtype.
    if any(map(_may_take_bfloat16, projects)):
        wanted.append("ml_dtypes")

    # opwright is on no index, so whatever requires it must get this wheel and never a stranger's.
    ours = own_wheel.build(wheels, requirements, scratch)
    others = [x for x in wheels if own_wheel.distribution_of(x) != own_wheel.NAME]
    pins = _installed_versions()
    for wheel in [*others, *(Path(x) for x in requirements if x.endswith(".whl"))]:
        pins.pop(own_wheel.distribution_of(wheel), None)
    pins[own_wheel.NAME] = f"{own_wheel.NAME} @ {ours.as_uri()}"
    constraints = scratch / "constraints.txt"
    constraints.write_text("\n".join(pins.values()), "utf-8")

    options = ["--no-user", "--no-compile", "--no-warn-conflicts", "--constraint", str(constraints)]
    tools.run(
        [*_PIP, "install", *options, "--target", target, "--", *others, *wanted],
        "pip could not install the packages. It is held to the versions that are installed beside "
        "opwright, so if those conflict, run `pip install .` first",
    )
    _prune(target)


def _may_take_bfloat16(project: Project) -> bool:
    tensors = ((op, x) for op in project.ops for x in (*op.inputs, *op.outputs) if not x.opaque)
    return any("bfloat16" in op.dtypes(x) for op, x in tensors)


def _installed_versions() -> dict[str, str]:
    """A bundle gets the versions that its kernels were tested with."""
    pins: dict[str, str] = {}
    for found in metadata.distributions():
        name = own_wheel.normalized(found.metadata["Name"] or "")
        is_from_an_index = found.read_text("direct_url.json") is None
        if name and is_from_an_index and _VERSION.fullmatch(found.version):
            pins.setdefault(name, f"{name}=={found.version}")
    return pins


def _prune(target: Path) -> None:
    """Remove the packages' own tests, and the files that have this machine's paths."""
    shutil.rmtree(target / "bin", ignore_errors=True)
    unwanted = [*target.glob("*.dist-info/direct_url.json"), *target.glob("*.dist-info/RECORD")]
    # Helper modules stay, since some packages import them from outside their tests.
    tests = filter(Path.is_file, target.glob("*/**/tests/**/*"))
    unwanted += (x for x in tests if x.name.startswith("test_") or x.suffix != ".py")
    for path in unwanted:
        path.unlink(missing_ok=True)
    for folder in sorted(filter(Path.is_dir, target.rglob("*")), reverse=True):
        if not any(folder.iterdir()):
            folder.rmdir()


def generated_packages(target: Path, projects: Sequence[Project]) -> list[str]:
    """The packages whose ops the bundle serves, which must include the projects' own."""
    modules = (x for x in target.rglob("_ops.py") if MARK.encode() in x.read_bytes()[:1000])
    found = sorted(".".join(x.parent.relative_to(target).parts) for x in modules)
    for project in projects:
        if project.python_package not in found:
            raise UserError(
                f"error: the wheel of {project.name} lacks the generated files of the package "
                f"{project.python_package}; have its build system include them"
            )
    return found
