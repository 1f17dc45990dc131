"""The building blocks of kernels, implemented once for each backend."""
