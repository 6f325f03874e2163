"""A model of Volcano's scheduler: who starts, who is evicted, and why the others wait. Pure. Start at `model.py`."""
