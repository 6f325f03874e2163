"""Finds Volcano's schedulers and reads their configuration."""
