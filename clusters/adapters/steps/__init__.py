"""The interface of every step, and the steps that stop a workload."""
