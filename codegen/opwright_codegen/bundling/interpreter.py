"""Copies the Python that runs opwright, so that the copy works in any folder of any machine."""

import fnmatch
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from opwright_codegen.bundling import libraries
from opwright_codegen.bundling.inside import startup
from opwright_codegen.packaging.hatch_build import is_hidden

# Modules for terminals, windows, developers and system databases. No kernel has a use for them, and
# some would bring libraries under the GPL.
_LEFT_OUT = {
    *("_crypt", "_curses", "_curses_panel", "_dbm", "_gdbm", "_tkinter", "antigravity", "crypt"),
    *("curses", "ensurepip", "idlelib", "lib2to3", "nis", "pydoc_data", "readline", "tkinter"),
    *("turtle", "turtledemo", "venv"),
}


@dataclass(frozen=True)
class Layout:
    """Where things are in a bundle."""

    root: Path

    @property
    def python(self) -> Path:
        return self.root / "bin" / "python"

    @property
    def libraries(self) -> Path:
        return self.root / "lib"

    @property
    def standard_library(self) -> Path:
        return self.libraries / Path(sysconfig.get_path("stdlib")).name

    @property
    def extensions(self) -> Path:
        return self.standard_library / "lib-dynload"

    @property
    def packages(self) -> Path:
        return self.standard_library / "site-packages"

    @property
    def kernels(self) -> Path:
        return self.root / startup.KERNELS


def copy_interpreter(layout: Layout) -> list[Path]:
    """Give the shared libraries that came with it, by their paths on this machine."""
    _copy_modules(Path(sysconfig.get_path("stdlib")), layout.standard_library)
    shutil.copyfile(startup.__file__, layout.standard_library / "sitecustomize.py")

    executable = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    extensions = [x for folder in _extension_folders() for x in _modules(folder)]
    binaries = {layout.python: executable} | {layout.extensions / x.name: x for x in extensions}
    carried = libraries.to_carry(list(binaries.values()))
    binaries |= {layout.libraries / name: path for name, path in carried.items()}
    libraries.copy_relocated(binaries, layout.libraries)
    _isolate(layout)
    return list(carried.values())


def _extension_folders() -> list[Path]:
    return [x for x in map(Path, sys.path) if x.name == "lib-dynload" and x.is_dir()][:1]


def _modules(folder: Path) -> list[Path]:
    """Only the standard ones: a system or a user may have put others there."""
    wanted = sys.stdlib_module_names - _LEFT_OUT
    return [
        x
        for x in sorted(folder.iterdir())
        if (x.name.partition(".")[0] in wanted or fnmatch.fnmatch(x.name, "_sysconfig*"))
        and (x.is_dir() or x.suffix in (".py", ".so"))
    ]


def _copy_modules(source: Path, destination: Path) -> None:
    for module in _modules(source):
        for path in module.rglob("*.py") if module.is_dir() else [module]:
            name = path.relative_to(source)
            if not is_hidden(name) and {"test", "tests"}.isdisjoint(name.parts):
                (destination / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, destination / name)


def _isolate(layout: Layout) -> None:
    # With this file, Python takes its path from nowhere else: not PYTHONPATH, nor PYTHONHOME.
    folders = layout.standard_library, layout.extensions, layout.packages
    lines = [f"../{x.relative_to(layout.root)}\n" for x in folders]
    layout.python.with_suffix("._pth").write_text("".join(lines) + "import site\n")
    # And with this one, `site` leaves out the user's own packages.
    (layout.root / "pyvenv.cfg").write_text("include-system-site-packages = false\n")
