"""Real robots: the serial protocol, the control loop, logs, flashing and calibration."""
