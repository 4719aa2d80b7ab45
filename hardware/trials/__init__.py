"""A task's own fitness on a real robot: of a log, of a controller, and as an environment."""
