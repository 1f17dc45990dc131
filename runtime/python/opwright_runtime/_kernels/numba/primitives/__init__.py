"""Compiled building blocks, with the signatures of their NumPy namesakes."""
