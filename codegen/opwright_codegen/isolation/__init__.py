"""Runs an author's code apart from opwright and from the author's files.

The code runs in a process of its own, in an empty folder. Neither that process nor any that it
starts outlives the command, however the command ends.
"""

from opwright_codegen.isolation.child import Child, LostError, Watch
from opwright_codegen.isolation.programs import run_program

__all__ = ["Child", "LostError", "Watch", "run_program"]
