"""The steps that drain, reconfigure, add and remove nodes."""
