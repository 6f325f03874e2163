"""Reads, checks and writes the JSON and YAML that people send."""
