"""Helpers for the database: versions, leases, bulk writes and encryption."""
