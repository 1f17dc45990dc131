"""All that the generator needs of the runtime besides `language`, to import, test and warm ops.

Both are public to the generator of the same version, and promised to no other program.
"""

from opwright_runtime._core import value_checks
from opwright_runtime._core.arrays import dtype_name, numpy_dtype
from opwright_runtime._core.devices import Array, is_device_array, to_host
from opwright_runtime._core.introspection import signature_of
from opwright_runtime._core.loose import as_python_has_it
from opwright_runtime._core.op import Op
from opwright_runtime._core.references import resolve
from opwright_runtime._core.registry import load_ops
from opwright_runtime._language import interface

__all__ = [
    "Array",
    "Op",
    "as_python_has_it",
    "dtype_name",
    "interface",
    "is_device_array",
    "load_ops",
    "numpy_dtype",
    "resolve",
    "signature_of",
    "to_host",
    "value_checks",
]
