"""Runs the programs in programs/. Each of their public static methods is a check."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import opwright
from java import toolchain
from java.toolchain import PROGRAMS
from runtime.worker import npy_files
from runtime.worker.projects import has_ended, wait_until
from support import ROOT, WINDOWS, posix_only


def test_everything_compiles_without_a_warning(compiled):
    assert compiled.log == ""


def test_the_classes_that_templates_give_are_current():
    rendered = runpy.run_path(ROOT / "runtime/java-templates/render.py")["render"]()
    stale = [path.name for path, text in rendered.items() if path.read_text("utf-8") != text]
    assert stale == [], "run `make generate`"


def test_slices_are_those_of_numpy(compiled, tmp_path):
    random, array = np.random.default_rng(0), np.arange(60).reshape(3, 4, 5)
    cases = [
        [slice(*random.integers(-7, 8, 2), random.choice([-2, -1, 1, 1, 3])) for _ in range(rank)]
        for rank in random.integers(1, 4, 500)
    ]
    lines = [" ".join(f"{x.start}:{x.stop}:{x.step}" for x in case) for case in cases]
    (tmp_path / "slices").write_text("\n".join(lines))
    printed = compiled.run("Probes", "slices", tmp_path / "slices").stdout.splitlines()
    views = [array[tuple(case)] for case in cases]
    assert printed == [f"{list(x.shape)}{x.ravel().tolist()}" for x in views]


def test_a_program_for_tensorflow_java_runs_unchanged(compiled):
    assert compiled.run("Tour").stdout == (PROGRAMS / "Tour.expected").read_text()


def test_a_group_by_of_floats_from_the_release_runs_unchanged(compiled):
    assert compiled.run("GroupBy").stdout.split() == ["1.5", "-1.0", "3.0", "1.0", "1", "2.0"]


@pytest.mark.parametrize(
    "program",
    [
        *["Tensors", "Building", "Running", "Faults", "Starting", "Sharing"],
        *["Views", "Watching"],
        *[pytest.param(name, marks=pytest.mark.slow) for name in ("Serving", "UnderLoad", "Huge")],
    ],
)
def test_checks(compiled, tmp_path, program):
    checks = re.findall(r"public static void (\w+)\(", (PROGRAMS / f"{program}.java").read_text())
    printed = compiled.run("Checks", program, tmp_path).stdout.split()
    assert printed == sorted(checks)


def test_a_bad_argument_gives_the_message_that_python_gives(compiled):
    data, ids = np.array([1, 2], np.float32), np.array([1, 0], np.int32)
    expected = []
    for bad in (ids, ids[:1], data):
        with pytest.raises((ValueError, TypeError)) as caught:
            opwright.raw_ops.SegmentSum(data=data, segment_ids=bad)
        expected += [str(caught.value)] * 2
    assert compiled.run("Probes", "messages").stdout.splitlines() == expected


def test_what_a_kernel_prints_reaches_standard_error(compiled):
    finished = compiled.run("Probes", "print")
    assert finished.stdout == "7\n"
    assert "from print" in finished.stderr
    assert "from descriptor 1" in finished.stderr


@pytest.mark.parametrize("how", ["kill", "terminate"])
def test_the_worker_ends_with_a_host_that_is_killed_in_mid_call(compiled, tmp_path, how):
    pid_file = tmp_path / "pid"
    command = compiled.command("Probes", "hang", pid_file)
    with subprocess.Popen(command, env=os.environ | compiled.environment) as host:
        try:
            wait_until(pid_file.exists)
        finally:
            getattr(host, how)()
    wait_until(lambda: has_ended(int(pid_file.read_text())))


def test_the_default_worker_serves_shutdown_hooks_and_then_ends(compiled):
    pid, from_hook = compiled.run("Probes", "hook").stdout.split()
    assert from_hook == pid
    wait_until(lambda: has_ended(int(pid)))


def test_a_result_that_the_heap_cannot_hold_leaves_the_session_working(compiled):
    printed = compiled.run("-Xmx32m", "-XX:+ExitOnOutOfMemoryError", "Probes", "heap").stdout
    refusal = f"a result of {2**26} bytes is too large to fetch: the heap has N bytes free"
    assert printed == f"{refusal}\n[1.0, 1.0]\n"


def test_npy_files_are_mapped_and_saved_or_refused_with_the_cause(compiled, tmp_path):
    good, bad = npy_files.write(tmp_path)
    printed = compiled.run("Probes", "npy", *good, *bad).stdout.splitlines()
    assert printed[: len(good)] == [
        f"trueT{x.dtype.name.title()}{list(x.shape)}{x.tobytes().hex()}" for x in good.values()
    ]
    npy_files.assert_saved_again(good)
    for line, (path, words) in zip(printed[len(good) :], bad.items(), strict=True):
        assert line.startswith(str(path))
        assert words in line


@pytest.mark.parametrize("descriptors", ["/proc/self/fd", "missing, as on macOS"])
def test_shared_memory_is_private_and_goes_with_a_killed_host(compiled, tmp_path, descriptors):
    (folder := tmp_path / "shared").mkdir()
    options = [
        f"-Dopwright.sharedFolder={folder}",
        f"-Dopwright.internal.descriptors={descriptors}",
    ]
    command = compiled.command(*options, "Probes", "table", tmp_path / "never")
    with subprocess.Popen(command, env=os.environ | compiled.environment) as host:
        try:
            wait_until(lambda: list(tmp_path.glob("never.*")))
            worker = next(tmp_path.glob("never.*")).suffix[1:]
            if sys.platform == "linux":
                opened = Path(f"/proc/{worker}/fd").iterdir()
                shared = [x for x in opened if folder in x.readlink().parents]
            else:
                shared = list(filter(Path.is_file, folder.rglob("*")))
            assert {x.stat().st_size for x in shared} >= {2**26}
            assert WINDOWS or {x.stat().st_mode & 0o777 for x in shared} == {0o600}
        finally:
            host.kill()
    wait_until(lambda: has_ended(worker) and not list(folder.iterdir()))


@pytest.mark.parametrize(
    "shortage", ["no folder", pytest.param("writes fail", marks=posix_only("needs ulimit"))]
)
def test_calls_work_where_shared_memory_is_short(compiled, tmp_path, shortage):
    folder = tmp_path / "missing" if shortage == "no folder" else tmp_path
    command = compiled.command(f"-Dopwright.sharedFolder={folder}", "Probes", "table", tmp_path)
    limited = ["sh", "-c", 'ulimit -f 1024 && exec "$@"', "sh", *command]
    finished = toolchain.run(command if WINDOWS else limited, compiled.environment)
    assert finished.stdout == "true\n"
    assert re.search("copying a tensor of .* there is no shared memory for it: ", finished.stderr)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_half_floats_convert_as_numpy_does(compiled, tmp_path, dtype):
    halves = np.arange(2**16, dtype=np.uint16).view(dtype)
    exact = halves.astype(np.float32)
    ordered = np.sort(exact[np.isfinite(exact)]).astype(np.float64)
    ties = ((ordered[1:] + ordered[:-1]) / 2).astype(np.float32)
    bits = np.random.default_rng(0).integers(2**32, size=100_000, dtype=np.uint32)
    near = [np.nextafter(ties, np.float32(side)) for side in (np.inf, -np.inf)]
    floats = np.concatenate([exact, ties, *near, bits.view(np.float32), np.float32([65520])])
    floats.tofile(tmp_path / "floats")
    compiled.run("Probes", np.dtype(dtype).name, tmp_path)
    with np.errstate(all="ignore"):
        rounded = floats.astype(dtype).astype(np.float32)
    stored = np.fromfile(tmp_path / "stored", dtype).astype(np.float32)
    for actual in (stored, np.fromfile(tmp_path / "read", np.float32)):
        np.testing.assert_array_equal(actual, rounded)
        numbers = ~np.isnan(rounded)
        assert (np.signbit(actual) == np.signbit(rounded))[numbers].all()


@pytest.mark.slow
@pytest.mark.parametrize("fate", ["closed", "dropped"])
def test_neither_process_keeps_growing(compiled, fate):
    lines = compiled.run("Probes", fate).stdout.splitlines()
    heap, worker = np.array([line.split() for line in lines], np.int64).T / 2**20
    # Each of the 100,000 results holds 8 KB, so a leak would add 400 MB to the second half.
    assert heap[5:].max() < heap[:5].max() + 32
    assert worker[5:].max() < worker[:5].max() + 64


@pytest.mark.slow
def test_large_results_that_are_dropped_do_not_pile_up(compiled):
    sizes = compiled.run("Probes", "large").stdout.split()
    assert max(map(int, sizes)) < 1600 * 2**20  # half of what the 200 results hold
