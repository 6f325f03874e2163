"""The pages and API for nodes, node groups and their prices."""
