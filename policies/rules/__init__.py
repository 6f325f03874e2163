"""Policy rules, which decide the GPU policy that a workload is under."""
