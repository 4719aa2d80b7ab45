"""Speed and memory, measured as ratios within one run. Start with `python -m benchmarks`."""
