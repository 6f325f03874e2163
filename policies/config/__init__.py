"""Config policies: limits and forced settings for new workloads."""
