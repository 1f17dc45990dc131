"""Finds the templates and the Java and C++ sources that come with opwright."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel keeps them inside the generator's package, laid out as in the checkout.
_ROOT = _PACKAGE / "_data" if (_PACKAGE / "_data").is_dir() else _PACKAGE.parents[1]

TEMPLATES = _ROOT / "templates"
JAVA_RUNTIME = _ROOT / "runtime" / "java"
JAVA_LIBRARY = _ROOT / "generated" / "java"
CPP_RUNTIME = _ROOT / "runtime" / "cpp" / "include"
CPP_LIBRARY = _ROOT / "generated" / "cpp" / "include"
