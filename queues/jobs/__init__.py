"""The jobs in Volcano's queues, and why one waits."""
