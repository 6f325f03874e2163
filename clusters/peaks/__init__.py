"""How much of a card each single-GPU workload has needed, for Sharing."""
