"""Ops on sparse tensors in coordinate form."""
