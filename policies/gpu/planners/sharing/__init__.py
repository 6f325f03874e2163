"""Plans MIG partitions and time-slicing, for Sharing policies."""
