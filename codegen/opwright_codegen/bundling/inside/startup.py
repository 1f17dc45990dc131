"""A bundle's `sitecustomize`, which its Python runs at every start.

It refuses a copy that is not whole, and points Numba at a CPU for which the bundle has kernels.
"""

import os
import sys

KERNELS = "share/opwright"
COMPILED_FOR = f"{KERNELS}/cpus.txt"

# Compiled code is looked up by the exact CPU, and a builder's is seldom a server's. So a bundle
# compiles for the standard levels of x86-64, the best first, and elsewhere for the baseline.
_V3 = "avx avx2 bmi bmi2 cx16 f16c fma lzcnt movbe popcnt sahf sse3 sse4.1 sse4.2 ssse3 xsave"
_FEATURES = {
    "x86-64-v4": f"{_V3} avx512bw avx512cd avx512dq avx512f avx512vl".split(),
    "x86-64-v3": _V3.split(),
    "generic": [],
}


def supported_cpus() -> list[str]:
    if os.uname().machine != "x86_64":
        return ["generic"]
    import llvmlite.binding

    host = llvmlite.binding.get_host_cpu_features()
    return [cpu for cpu, features in _FEATURES.items() if features and all(map(host.get, features))]


def numba_settings(cpu: str) -> dict[str, str]:
    features = ",".join(f"+{name}" for name in _FEATURES[cpu])
    return {"NUMBA_CPU_NAME": cpu, "NUMBA_CPU_FEATURES": features}


class _ChooseCpu:
    """Waits for Numba's import, since asking LLVM takes time that other programs need not spend."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> None:
        if name != "numba" or "NUMBA_CPU_FEATURES" in os.environ:
            return
        if os.environ.get("NUMBA_CPU_NAME") == "native":  # which LLVM itself does not know
            del os.environ["NUMBA_CPU_NAME"]
        elif "NUMBA_CPU_NAME" not in os.environ:
            with open(os.path.join(sys.prefix, COMPILED_FOR), encoding="utf-8") as file:
                compiled = file.read().split()
            if usable := [cpu for cpu in supported_cpus() if cpu in compiled]:
                os.environ.update(numba_settings(usable[0]))


def _refuse_a_damaged_copy(listing: str) -> None:
    """Only sizes are compared, since this runs at every start. Java also compares checksums."""
    with open(listing, encoding="utf-8") as lines:
        for line in lines:
            if line.endswith(".py\n") or (".so" in line and "/__pycache__/" not in line):
                _, size, name = line.rstrip("\n").split(" ", 2)
                path = os.path.join(sys.prefix, name)
                if not os.path.isfile(path) or os.path.getsize(path) != int(size):
                    problem = f"{name} is missing or has another size; copy the bundle again"
                    print(f"The bundle in {sys.prefix} is damaged: {problem}", file=sys.stderr)
                    os._exit(1)  # `site` would print an exception, and go on.


if __name__ == "sitecustomize":
    # Neither file is there while the bundle is being built.
    if os.path.exists(_listing := os.path.join(sys.prefix, "contents.txt")):
        _refuse_a_damaged_copy(_listing)
    if os.path.exists(os.path.join(sys.prefix, COMPILED_FOR)):
        sys.meta_path.insert(0, _ChooseCpu())
