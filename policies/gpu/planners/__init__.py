"""The planners of GPU policies. They are pure: no Django, I/O or clock."""
