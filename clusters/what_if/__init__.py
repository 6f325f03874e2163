"""What would happen: how a change to a queue, a priority or the scheduler would move GPUs."""
