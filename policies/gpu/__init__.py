"""GPU policies: ScaleToZero, Sharing, Autoscaling and Burst."""
