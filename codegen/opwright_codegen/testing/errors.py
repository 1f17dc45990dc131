"""Tells a kernel's refusals from its failures."""

import traceback
from pathlib import Path
from typing import Any

from opwright_runtime._core.op import Op

_READ_ONLY = ("read-only", "readonly", "not writeable", "not writable")
_OUR_MODULES = ("opwright_codegen", "opwright_runtime")


class InvalidCaseError(Exception):
    """The case breaks a rule after all, so it says nothing of the kernel."""


class FailureError(Exception):
    def __init__(self, kind: str, problem: str, call: str) -> None:
        """Shrinking keeps to failures of one `kind`. `call` is a program that shows it."""
        self.kind, self.problem, self.call = kind, problem, call


def is_refusal(error: BaseException, op: Op[Any], is_empty: bool = False) -> bool:
    """`is_empty` says that an input has no elements, which no write could change."""
    # A package may have its own copy of the runtime's classes.
    if type(error).__name__ == "KernelError":
        return op.signature.has_loose_result
    if isinstance(error, ValueError | MemoryError):
        return is_empty or not any(words in str(error) for words in _READ_ONLY)
    # Where callers get the kernel's own exceptions, any of them may be its way to refuse.
    is_slip = type(error) is NameError or isinstance(error, ImportError | SystemExit)
    return not (op.wraps_errors or is_slip)


def explained(error: BaseException) -> str:
    """The exception, with the innermost line of the project's own code that led to it."""
    lines = [f"{type(error).__name__}: {error}"]
    here = Path.cwd()
    for frame, number in reversed(
        list(traceback.walk_tb((error.__cause__ or error).__traceback__))
    ):
        path, module = Path(frame.f_code.co_filename), str(frame.f_globals.get("__name__"))
        is_generated = "_ops" in frame.f_globals
        is_ours = module.startswith(_OUR_MODULES) or "._runtime." in module or is_generated
        if path.is_relative_to(here) and "site-packages" not in path.parts and not is_ours:
            lines.append(
                f"  at {path.relative_to(here).as_posix()}:{number}, in {frame.f_code.co_name}"
            )
            break
    if any(words in str(error) for words in _READ_ONLY):
        lines.append("Inputs are read-only. Write to a copy, or declare 'reference: true'.")
    return "\n".join(lines)
