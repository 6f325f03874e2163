"""Nodes, their cards, and the groups that can supply more."""
