"""From nodes and their providers' objects to groups. Pure."""
