"""Minimal stand-ins for the controller manager and the scheduler, for the built-in flavor."""
