"""The compiled reductions. `dispatch.py` is the way in, and `engines.py` names the three ways."""
