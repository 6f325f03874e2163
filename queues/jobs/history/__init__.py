"""What happened to each job, kept after the job is deleted."""
