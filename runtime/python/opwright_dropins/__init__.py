"""Hand-written modules of `opwright`, which stand in for those of other libraries."""
