"""The one way to change a cluster outside an action: save the intent, write, and record the outcome."""
