"""Accounts, the audit log, settings, and helpers for pages and the API."""
