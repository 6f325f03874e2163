"""Knows what is in each cluster: its connection, workloads, GPU metrics, nodes and schedulers."""
