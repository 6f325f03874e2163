"""The pages and API that show workloads with their actions."""
