"""The child process that runs ops for Java and C++. See docs/protocol.md.

Published clients start `python -P -m opwright_runtime._worker`, so this name stays.
"""
