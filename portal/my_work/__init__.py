"""One person's workloads, requests and teams: the page on which workspace roles land."""
