"""The admission webhook, which checks new workloads against the policies and applies forced settings."""
