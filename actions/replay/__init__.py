"""Replay shows what a policy would have stopped in the last 7 or 14 days."""
