"""Loads a cluster's planners and runs them on a snapshot."""
