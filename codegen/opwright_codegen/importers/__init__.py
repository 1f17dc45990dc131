"""Translates other projects' op registries into specs."""
