"""The primitives on a GPU."""
