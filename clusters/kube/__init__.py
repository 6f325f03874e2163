"""A client for the Kubernetes API, and helpers for its manifests."""
