"""The reference kernels: vectorised, for every op and dtype."""
