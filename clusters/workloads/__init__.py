"""Builds a snapshot of a cluster's workloads, and stores them."""
