"""The compiled reductions. `dispatch.py` is the way in, and `engines.py` chooses an engine."""
