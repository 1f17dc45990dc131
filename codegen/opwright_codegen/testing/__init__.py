"""Runs the examples of a project in each language."""
