"""What the generator and the runtime must agree on: dtypes, signatures and rules. No NumPy."""

# Of `opwright_runtime.v1`. Raised whenever generated code may need something new from it.
REVISION = 4
