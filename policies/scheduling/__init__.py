"""Scheduling policies: versioned configurations of Volcano's scheduler."""
