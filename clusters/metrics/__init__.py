"""Reads GPU and CPU use from Prometheus, and judges whether work is idle."""
