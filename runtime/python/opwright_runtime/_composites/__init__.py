"""The gradients and Dask partial results of our own ops, which are written with those ops."""
