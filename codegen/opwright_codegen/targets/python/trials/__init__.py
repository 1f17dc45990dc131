"""What `opwright test` does in the process that runs the kernels."""
