"""The kernels of opwright's own ops: by backend, then by family."""
