"""Set operations."""
