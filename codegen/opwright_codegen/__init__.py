"""The generator. Its public face is the `opwright` command; every module here is internal."""
