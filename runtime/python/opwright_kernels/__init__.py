"""The kernels, gradients and partial results of opwright's op library, a folder per family."""
