"""The portal's own health, metrics and data retention."""
