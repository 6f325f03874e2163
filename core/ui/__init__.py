"""What every page shares: lists, forms, charts and diffs."""
