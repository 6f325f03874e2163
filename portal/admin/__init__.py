"""The pages and API for running the portal itself: accounts, clusters, settings and the audit log."""
