"""What waits for a node, and where it would fit. Pure."""
