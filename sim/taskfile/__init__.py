"""Tasks that users write: in TOML, in Python, or as a bare floor plan."""
