"""Reports of GPU-hours used, idle and reclaimed."""
