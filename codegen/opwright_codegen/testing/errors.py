"""Tells a kernel's refusals from its failures."""

import dis
import linecache
import re
import traceback
from collections.abc import Hashable
from pathlib import Path
from types import FrameType
from typing import Any

from opwright_codegen.languages.target import MARK
from opwright_codegen.testing.cases import Case, arrays_of
from opwright_runtime.tooling import Op

IF_MEANT = "If such a call should be refused, add a rule to the spec, or `raise` in the kernel."
READ_ONLY_ADVICE = (
    "Inputs are read-only. Write to a copy, or declare 'reference: true'. "
    "If the kernel only reads, declare 'needs: [writable]'."
)

_READ_ONLY = ("read-only", "readonly", "not writeable", "not writable")
_OUR_MODULES = ("opwright_codegen", "opwright_runtime")
_ERRORS_OF_BUGS = (LookupError, AttributeError, NameError, ZeroDivisionError, RecursionError)
# How Python words a TypeError from a wrong call or a None. Others are mostly about a dtype.
_MISUSE = re.compile(
    "unexpected keyword|multiple values for|positional argument|required (keyword-only )?argument"
    "|not callable|not subscriptable|'NoneType'"
)
_BAD_INDEX = re.compile(r"index (-?\d+) is out of bounds")


class InvalidCaseError(Exception):
    """The case breaks a rule after all, so it says nothing of the kernel."""


class FailureError(Exception):
    def __init__(self, kind: str, problem: str, call: str) -> None:
        """Shrinking keeps to failures of one `kind`. `call` is a program that shows it."""
        self.kind, self.problem, self.call = kind, problem, call


def is_refusal(
    error: BaseException, op: Op[Any], is_empty: bool = False, is_guess: bool = False
) -> bool:
    """`is_empty` says that an input has no elements, which no write could change.

    `is_guess` says that a loose argument has a value which the kernel need not take.
    """
    # A package may have its own copy of the runtime's classes.
    if type(error).__name__ == "KernelError":
        return op.signature.has_loose_result
    if isinstance(error, ValueError | MemoryError):
        return is_empty or not any(words in str(error) for words in _READ_ONLY)
    # Where callers get the kernel's own exceptions, any of them may be its way to refuse.
    is_bug = type(error) is NameError or isinstance(error, ImportError | SystemExit)
    return (is_guess or not op.wraps_errors) and not is_bug


def looks_like_a_bug(error: BaseException) -> bool:
    is_misuse = isinstance(error, TypeError) and bool(_MISUSE.search(str(error)))
    return is_misuse or (isinstance(error, _ERRORS_OF_BUGS) and not isinstance(error, ValueError))


def is_accident(error: BaseException, root: Path) -> bool:
    """Whether the project's code caused the error without a `raise` statement."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    last = error.__traceback__
    while last and last.tb_next:
        last = last.tb_next
    if not (last and any(_own_file(frame, root) for frame in frames)):
        return False
    instruction = last.tb_frame.f_code.co_code[last.tb_lasti :][:1]
    is_raised = instruction == bytes([dis.opmap["RAISE_VARARGS"]])
    # A library also has a `raise` for a misspelt name, as in `np.flaot32`.
    is_misspelt = isinstance(error, AttributeError) and not _own_file(last.tb_frame, root)
    return not is_raised or is_misspelt


def blames_an_argument(error: BaseException, case: Case) -> bool:
    """Whether it is about an index or a key that the caller passed, as `x[indices]` refuses one."""
    if isinstance(error, KeyError):
        wanted = next(iter(error.args), None)
    elif isinstance(error, IndexError) and (found := _BAD_INDEX.match(str(error))):
        wanted = int(found[1])
    else:
        return False
    attrs = [x for each in case.attrs.values() for x in (each if type(each) is tuple else [each])]
    passed = [*attrs, *(x for array in arrays_of(case) for x in array.ravel().tolist())]
    keys = {x for x in passed if type(x) in (int, str, bytes)}
    return isinstance(wanted, Hashable) and wanted in keys


def project_file(name: str, root: Path) -> Path | None:
    """Its path in the project, unless it lies outside or is an installed package's."""
    path = Path(name)
    is_inside = path.is_relative_to(root) and "site-packages" not in path.parts
    return path.relative_to(root) if is_inside else None


def _own_file(frame: FrameType, root: Path) -> Path | None:
    """Where its code is in the project, if it is the author's."""
    module = str(frame.f_globals.get("__name__"))
    is_generated = MARK in linecache.getline(frame.f_code.co_filename, 1)
    is_ours = module.startswith(_OUR_MODULES) or "._runtime." in module or is_generated
    return None if is_ours else project_file(frame.f_code.co_filename, root)


def explained(error: BaseException, root: Path) -> str:
    """The exception, with the innermost line of the project's own code that led to it."""
    lines = [f"{type(error).__name__}: {error}".rstrip()]
    for frame, number in reversed(
        list(traceback.walk_tb((error.__cause__ or error).__traceback__))
    ):
        if path := _own_file(frame, root):
            lines.append(f"  at {path.as_posix()}:{number}, in {frame.f_code.co_name}")
            break
    if any(words in str(error) for words in _READ_ONLY):
        lines.append(READ_ONLY_ADVICE)
    if isinstance(error.__cause__ or error, FileNotFoundError):
        lines.append("Kernels run in an empty folder. Find the project's files through __file__.")
    return "\n".join(lines)
