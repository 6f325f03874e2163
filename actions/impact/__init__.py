"""What a change to the policies would stop, evict or buy, before it is saved."""
