"""What differs on a GPU, under the names that the reference primitives have."""
