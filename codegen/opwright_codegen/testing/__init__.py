"""`opwright test`: a project's examples in each language, and arguments drawn from its specs."""
