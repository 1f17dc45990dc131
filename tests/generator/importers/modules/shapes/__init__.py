"""
Shapes
======
"""

from ._areas import core, hidden, rectangle, unit  # noqa: F401

__all__ = ["core", "rectangle", "unit"]
