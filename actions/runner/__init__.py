"""Carries out an action step by step, recovers it after a crash, and reverts it."""
