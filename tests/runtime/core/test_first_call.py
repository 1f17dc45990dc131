"""The first call imports and compiles, and must survive Ctrl-C and a fork meanwhile."""

import os
import signal
import subprocess
import sys
import textwrap

import pytest

from opwright_runtime import uninterrupted

# Like Numba, this module is left broken by an import that stops half-way.
FRAGILE = """
import builtins, time
assert not hasattr(builtins, "started"), "imported twice"
builtins.started = True
builtins.during_import()
time.sleep(0.2)
def negate(x):
    return -x
"""
PREAMBLE = """
import builtins, faulthandler, os, signal, sys, threading
from opwright_runtime.v1 import Argument, Kernel, Op
x = [Argument("x", "int64")]
op = Op("Negate", inputs=x, outputs=x, kernels=[Kernel("numpy", "fragile:negate")])
"""


def run(folder, script):
    (folder / "fragile.py").write_text(FRAGILE)
    command = [sys.executable, "-c", PREAMBLE + textwrap.dedent(script)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=200)
    assert done.stderr == ""
    return done.stdout


def test_ctrl_c_waits_for_a_kernel_to_load(tmp_path):
    script = """
    signal.signal(signal.SIGINT, signal.default_int_handler)
    builtins.during_import = lambda: signal.raise_signal(signal.SIGINT)
    try:
        op.call(1)
    except KeyboardInterrupt:
        print("interrupted", op.call(2))
    """
    assert run(tmp_path, script) == "interrupted -2\n"


def test_ctrl_c_waits_for_the_first_call_of_a_compiled_kernel(tmp_path):
    script = """
    def late(x):
        import fragile
        return fragile.negate(x)

    signal.signal(signal.SIGINT, signal.default_int_handler)
    builtins.during_import = lambda: signal.raise_signal(signal.SIGINT)
    op = Op("Negate", inputs=x, outputs=x, kernels=[Kernel("numba", "__main__:late")])
    try:
        op.call(1)
    except KeyboardInterrupt:
        print("interrupted", op.call(2))
    """
    assert run(tmp_path, script) == "interrupted -2\n"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
def test_a_fork_waits_for_another_thread_to_load_a_kernel(tmp_path):
    script = """
    import warnings
    warnings.simplefilter("ignore", DeprecationWarning)
    importing = threading.Event()
    builtins.during_import = importing.set
    threading.Thread(target=op.call, args=[1]).start()
    importing.wait()
    if not os.fork():
        faulthandler.dump_traceback_later(60, exit=True)
        print(op.call(2), flush=True)
        os._exit(0)
    os.wait()
    """
    assert run(tmp_path, script) == "-2\n"


def test_a_runtime_that_was_unloaded_lets_a_library_be_imported(tmp_path):
    (tmp_path / "dask.py").write_text("print('imported')")
    script = """
    for name in [name for name in sys.modules if name.startswith("opwright_runtime")]:
        del sys.modules[name]
    sys.modules["opwright_runtime"] = None
    import dask
    """
    assert run(tmp_path, script) == "imported\n"


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGABRT])
def test_any_handler_runs_on_time_and_raises_after_the_block(number):
    events = []

    def stop(*_):
        events.append("handled")
        raise TimeoutError

    before = signal.signal(number, stop)
    try:
        with pytest.raises(TimeoutError), uninterrupted():
            signal.raise_signal(number)
            signal.raise_signal(number)
            events.append("finished")
        assert signal.getsignal(number) is stop
    finally:
        signal.signal(number, before)
    assert events == ["handled", "handled", "finished"]


def test_a_second_ctrl_c_does_not_wait():
    reached = []
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), uninterrupted(), uninterrupted():
            for press in range(3):
                reached.append(press)
                signal.raise_signal(signal.SIGINT)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, before)
    assert reached == [0, 1]
