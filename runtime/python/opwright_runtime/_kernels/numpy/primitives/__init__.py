"""Building blocks that the reference kernels share."""
