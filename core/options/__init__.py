"""The settings that an admin edits in the portal."""
