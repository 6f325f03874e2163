"""Carries out what the policies decide: passes, the gate, the runner, admission, notifications and replay."""
