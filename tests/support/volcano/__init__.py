"""Real Volcano, scenes to run on it, and recordings of what it did."""
