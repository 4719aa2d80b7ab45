"""The simulator: worlds, sensors, motion, tasks, batch evaluation and drawing."""
