"""Ops on CSR matrices."""
