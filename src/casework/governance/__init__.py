"""What decides whether a step may run."""
