"""A cluster on this machine with example work, for trying the portal and for tests."""
