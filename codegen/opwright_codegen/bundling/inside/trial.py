"""Does in a new bundle what a worker will do: loads each package, and calls its ops."""

import contextlib
import importlib
import importlib.util
import json
import sys
import traceback
import warnings
from pathlib import Path


def load(package: str) -> None:
    importlib.import_module(f"{package}._ops")
    own = f"{package}._runtime"
    runtime = own if importlib.util.find_spec(own) else "opwright_runtime"
    for module in ("__main__", "server"):
        importlib.import_module(f"{runtime}._worker.{module}")


def main(job_file: str) -> None:
    job = json.loads(Path(job_file).read_bytes())
    warnings.simplefilter("ignore")
    for package in job["packages"]:
        load(package)
    for place, source in job["examples"]:
        try:
            with contextlib.suppress(NotImplementedError):  # It has no kernel, or none for a CPU.
                exec(source, {})
        except (Exception, SystemExit):
            traceback.print_exc()
            sys.exit(f"{place} failed")


if __name__ == "__main__":
    main(sys.argv[1])
