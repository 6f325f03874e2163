"""Asks planners about the past. Pure: no Django, I/O or clock."""
