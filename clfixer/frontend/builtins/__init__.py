"""What the languages provide: the one place that knows built-in functions by name."""
