"""From what a real robot sensed to where it was, and to the fitness that the task gives that."""
