"""Turns a pass's proposals into stored actions."""
