"""Turns a project file and its specs into the model, collecting every mistake."""
