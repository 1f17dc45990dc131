"""The reference primitives."""
