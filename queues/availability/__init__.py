"""What is free: GPUs by model, the largest gang that could start in a queue, and the line ahead."""
