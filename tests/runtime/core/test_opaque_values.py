"""A repeated call treats an author's opaque value as the first call did."""

import numpy as np

from opwright_runtime.v1 import Argument, Kernel, Op


class Cell:
    def __init__(self, number, is_constant=True):
        self.number = number
        if is_constant:
            self.__opaque_constant__ = True

    @classmethod
    def __opaque_accept__(cls, value):
        return cls(0) if value.number < 0 else value


def read(cell):
    return np.int32(cell.number)


def test_each_value_is_accepted_whatever_members_it_lacks():
    op = Op(
        "Read",
        inputs=[Argument("cell", opaque="Cell")],
        outputs=[Argument("number", "int32")],
        opaque_types={"Cell": f"{__name__}:Cell"},
        kernels=[Kernel("numpy", f"{__name__}:read")],
    )
    cells = [Cell(1), Cell(2), Cell(3), Cell(4, is_constant=False), Cell(-5), Cell(6)]
    assert [op.call(cell) for cell in cells] == [1, 2, 3, 4, 0, 6]
