"""What several targets need to show an op: names, sentences, formulas and examples' steps."""
