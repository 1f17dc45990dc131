"""Checks and dispatch for any project's ops. Needs only NumPy and ml_dtypes."""
