"""The policies that admins write, with their planners, pages and API."""
