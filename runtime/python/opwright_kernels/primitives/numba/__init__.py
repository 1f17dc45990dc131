"""The compiled primitives."""
