"""From a target's views to the text of its files."""
