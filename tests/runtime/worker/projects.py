"""Generated projects for a worker to serve, and ways to watch its process."""

import os
import shutil
import sys
import time
from pathlib import Path

import psutil

from opwright_codegen import pipeline
from support import FIXTURES

SOURCES = {
    "awkward": FIXTURES / "awkward",
    "reach": FIXTURES / "reach",
    "faulty": Path(__file__).parent / "faulty",
}


def generate(folder, *names):
    ignore = shutil.ignore_patterns("generated", "__pycache__")
    return [
        pipeline.generate(shutil.copytree(SOURCES[name], folder / name, ignore=ignore))
        for name in names
    ]


def environment_for(*builds):
    folders = [path for x in builds for path in (x.project.root, x.project.folder("python"))]
    return {"OPWRIGHT_PYTHON": sys.executable, "PYTHONPATH": os.pathsep.join(map(str, folders))}


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    """An orphan may stay a zombie, where nothing reaps it."""
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
