"""The changes that stop a workload."""
