"""Plans adding and removing nodes, for Autoscaling, Burst and removeEmptyNodes."""
