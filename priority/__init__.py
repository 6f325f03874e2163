"""Default priorities, and the priority of single workloads."""
