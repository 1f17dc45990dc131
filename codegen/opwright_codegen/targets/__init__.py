"""One module or package per target: the names, types and text that its templates print."""
