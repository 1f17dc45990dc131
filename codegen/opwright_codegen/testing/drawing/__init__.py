"""Draws arguments that keep the rules of an op."""
