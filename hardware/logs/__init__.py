"""Logs of a robot at work, as MCAP files. docs/logs.md gives the format."""
