import faulthandler
import importlib
import mmap
import os
import signal
import sys
import time
from pathlib import Path


def misbehave(x, *, how, path):
    match how:
        case "raise":
            raise KeyError("größer 😀")
        case "refuse":
            raise ValueError("x will not do")
        case "print":
            print("from print")
            os.write(1, b"from descriptor 1\n")
            os.write(2, b"." * 300_000)  # more than a pipe holds
            assert sys.stdin.read() == ""
        case "exit":
            print("last words")
            os._exit(3)
        case "sys_exit":
            sys.exit(4)
        case "segfault":
            faulthandler._sigsegv()  # on Windows, ctypes would make an exception of a bad read
        case "interrupt":
            signal.raise_signal(signal.SIGINT)
        case "fork_and_exit":
            if os.fork() == 0:
                while not Path(path).exists() and Path(path).parent.exists():
                    time.sleep(0.02)
            os._exit(5)
        case "hang_once" if not Path(path).exists():
            Path(f"{path}.new").write_text(str(os.getpid()))
            os.rename(f"{path}.new", path)
            time.sleep(120)
        case "wait":  # says who waits, and then does until the file is there
            Path(f"{path}.{os.getpid()}").touch()
            while not Path(path).exists():
                time.sleep(0.01)
        case "sleep":
            time.sleep(float(path))
        case "import":
            sys.path.append(str(Path(path).parent))
            importlib.import_module(Path(path).stem)
    return x


def inspect():
    statm = Path("/proc/self/statm")  # only Linux tells the resident size this way
    pages = int(statm.read_text().split()[1]) if sys.platform == "linux" else 0
    threads = os.environ.get("OPWRIGHT_NUM_THREADS", "")
    return os.getpid(), threads, pages * mmap.PAGESIZE


def increment(counter):
    counter += 1
    return counter


def wrap(x):
    return [x]


def unwrap(bag):
    return bag[0].copy()
