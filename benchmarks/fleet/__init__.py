"""How a pass, admission and the pages fare on a cluster of thousands of GPUs. See docs/operate/performance.md."""
