"""Builds node groups from nodes and their providers' objects. Pure."""
