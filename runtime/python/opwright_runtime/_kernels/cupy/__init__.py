"""The reference kernels on primitives for a GPU."""
