"""What planners return. Pure: no Django, I/O or clock."""
