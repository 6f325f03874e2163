"""Nodes, their cards, and the node groups that can add more."""
