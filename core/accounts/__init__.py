"""Users, workspaces and roles, and who is acting."""
