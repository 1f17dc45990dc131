"""Code that a bundle's own Python runs. It cannot import opwright."""
