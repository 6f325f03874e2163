"""What a policy would have stopped in the last week or two."""
