"""The runtime behind every generated API.

Kernel authors may import the names in `__all__`, and generated code imports `v1`. Everything
whose name starts with an underscore is internal.
"""

from typing import TYPE_CHECKING

from opwright_runtime._core.errors import InvalidArgumentError
from opwright_runtime._core.loading import uninterrupted
from opwright_runtime._core.references import lazy_attributes

if TYPE_CHECKING:
    from opwright_runtime._adapters._queries import (
        is_plain,
        is_traced,
        is_transformed,
        stop_gradient,
    )
    from opwright_runtime._core.containers import usable_cpus
    from opwright_runtime._core.devices import Array, array_module
    from opwright_runtime._core.memory import require_room
    from opwright_runtime._csr.matrix import CSRMatrix
    from opwright_runtime.language.value_tests import Limits, ValueChecks
else:
    # Lazy, so that the generator can share `language` without loading NumPy.
    __getattr__ = lazy_attributes(
        __name__,
        Array=f"{__name__}._core.devices:Array",
        CSRMatrix=f"{__name__}._csr.matrix:CSRMatrix",
        Limits=f"{__name__}.language.value_tests:Limits",
        ValueChecks=f"{__name__}.language.value_tests:ValueChecks",
        array_module=f"{__name__}._core.devices:array_module",
        is_plain=f"{__name__}._adapters._queries:is_plain",
        is_traced=f"{__name__}._adapters._queries:is_traced",
        is_transformed=f"{__name__}._adapters._queries:is_transformed",
        require_room=f"{__name__}._core.memory:require_room",
        usable_cpus=f"{__name__}._core.containers:usable_cpus",
        stop_gradient=f"{__name__}._adapters._queries:stop_gradient",
    )

__all__ = [
    "Array",
    "CSRMatrix",
    "InvalidArgumentError",
    "Limits",
    "ValueChecks",
    "array_module",
    "is_plain",
    "is_traced",
    "is_transformed",
    "require_room",
    "stop_gradient",
    "uninterrupted",
    "usable_cpus",
]
