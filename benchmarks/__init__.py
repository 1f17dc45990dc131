"""Times the ops against TensorFlow, PyTorch, SciPy and NumPy. Run `python -m benchmarks -h`."""
