"""Reads GPU and CPU use from Prometheus, and evaluates whether workloads are idle."""
