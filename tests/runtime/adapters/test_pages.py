import pytest

from pages import follow
from support import ROOT

pytestmark = pytest.mark.slow


def test_the_pytorch_page(torch, tmp_path):
    follow(ROOT / "docs/pytorch.md", tmp_path, env={"OPWRIGHT_BACKEND": "numpy"})


def test_the_jax_page(jax, tmp_path):
    follow(ROOT / "docs/jax.md", tmp_path, env={"OPWRIGHT_BACKEND": "numpy"})


def test_the_transforms_page(jax, torch, tmp_path):
    follow(ROOT / "docs/transforms.md", tmp_path)


def test_the_page_of_drop_ins(torch, tmp_path):
    follow(ROOT / "docs/drop-ins.md", tmp_path, env={"OPWRIGHT_BACKEND": "numpy"})


def test_the_dask_page(distributed, tmp_path):
    follow(ROOT / "docs/dask.md", tmp_path, env={"OPWRIGHT_BACKEND": "numpy"})
