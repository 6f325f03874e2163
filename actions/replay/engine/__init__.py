"""Runs the planners on past data. Pure: no Django, I/O or clock."""
