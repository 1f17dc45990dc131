"""The device meets the CPU's standard for float32."""

import pytest

from gpu.transfers import download, upload
from library.test_precision import check_bags, check_products, check_statistics
from op_cases import OPS

pytestmark = pytest.mark.slow


def on_device(name, attrs=None, **inputs):
    return download(OPS[name].run(upload(inputs), attrs or {}))[0]


@pytest.mark.parametrize("mode", ["sum", "mean", "var", "std"])
def test_statistics(mode):
    for seed in range(8):
        check_statistics(on_device, "float32", mode, seed, sizes=(5, 300))


@pytest.mark.parametrize("mode", ["sum", "mean", "sqrtn"])
def test_bags(mode):
    for seed in range(8):
        check_bags(on_device, "float32", mode, seed, sizes=(5, 300))


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_products(dtype):
    check_products(on_device, dtype)
