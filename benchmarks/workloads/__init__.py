"""Every module here lists its `WORKLOADS`. Peers' interpreters import them, so none imports
opwright or a peer at the top."""

import importlib
import pkgutil

from benchmarks.workload import Workload


def all_workloads() -> dict[str, Workload]:
    """Return the workloads of every module, by name."""
    found: dict[str, Workload] = {}
    for module in pkgutil.iter_modules(__path__):
        for workload in importlib.import_module(f"{__name__}.{module.name}").WORKLOADS:
            if found.setdefault(workload.name, workload) is not workload:
                raise ValueError(f"two workloads are called {workload.name}")
    return found
