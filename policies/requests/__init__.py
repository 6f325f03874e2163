"""Requests for a higher limit, a higher priority or an exemption, which end by themselves."""
