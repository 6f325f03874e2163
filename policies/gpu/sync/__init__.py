"""Keeps a GpuPolicy resource for each policy in its clusters, and imports resources that others created."""
