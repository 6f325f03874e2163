"""The overview page and its API."""
