"""Kernels bound to the primitives of a backend."""
