"""Recycling strategies, which stop idle workloads."""
