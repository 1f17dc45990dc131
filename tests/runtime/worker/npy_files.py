"""Files as NumPy writes them, for the clients that map them."""

import numpy as np

_DTYPES = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64"


def write(folder):
    """Give the arrays of the files that can be mapped, and words from the others' refusals."""

    def saved(name, array, version=(1, 0)):
        with open(folder / f"{name}.npy", "wb") as file:
            np.lib.format.write_array(file, array, version)
        return folder / f"{name}.npy"

    def written(name, contents):
        (folder / name).write_bytes(contents)
        return folder / name

    grid = np.arange(6).reshape(2, 3)
    arrays = [grid.astype(x) for x in [*_DTYPES.split(), "complex64", "complex128"]]
    arrays += [np.array(1.5), np.zeros((0, 4)), grid[0], grid[:1].T, grid.reshape(1, 2, 1, 3)]
    good = {saved(f"good {i}", x, (i % 3 + 1, 0)): x for i, x in enumerate(arrays)}
    whole = saved("whole", grid).read_bytes()
    bad = {
        saved("fortran", np.asfortranarray(grid)): "ascontiguousarray",
        saved("big", grid.astype(">f4")): "astype('<f4')",
        saved("text", np.array(["a"])): "only numbers and bools",
        saved("objects", np.array([None])): "only numbers and bools",
        saved("records", np.zeros(1, [("a", "<f4")])): "only numbers and bools",
        written("cut", whole[:-1]): "takes 48",
        written("header only in part", whole[:30]): "is not a .npy file",
        written("negative", whole.replace(b"(2, 3)", b"(2,-3)")): "is not a .npy file",
        written("empty", b""): "is not a .npy file",
        written("archive", b"PK\3\4" + whole): "is not a .npy file",
    }
    return good, bad


def assert_saved_again(arrays):
    """The program has written each array that it mapped to the same path plus `.saved`."""
    for path, array in arrays.items():
        np.testing.assert_array_equal(np.load(f"{path}.saved"), array, strict=True)
