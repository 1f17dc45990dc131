"""What the generator and the runtime must agree on: dtypes, signatures and rules. No NumPy."""
