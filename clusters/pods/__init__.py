"""What a pod asks for, and which devices it holds."""
