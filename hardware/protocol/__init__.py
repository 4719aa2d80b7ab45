"""The bytes on the wire. Nothing here has a port or a clock; host and mock share it."""
