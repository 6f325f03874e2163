"""A workspace as a team: adding one in one step, its budget, and what it holds in and outside its queue."""
