"""The admission webhook, which holds new workloads to the policies."""
