"""Segment reductions and statistics, and embedding bags."""
