"""The runtime behind every generated API.

Kernel authors may import the names in `__all__`, and generated code imports `v1`. Everything
whose name starts with an underscore is internal.
"""

from typing import TYPE_CHECKING

from opwright_runtime._core.errors import InvalidArgumentError
from opwright_runtime._core.references import lazy_attributes

if TYPE_CHECKING:
    from opwright_runtime._core.devices import array_module
    from opwright_runtime._csr import CSRMatrix
else:
    # Lazy, so that the generator can share `_language` without loading NumPy.
    __getattr__ = lazy_attributes(
        __name__,
        CSRMatrix="opwright_runtime._csr:CSRMatrix",
        array_module="opwright_runtime._core.devices:array_module",
    )

__all__ = ["CSRMatrix", "InvalidArgumentError", "array_module"]
