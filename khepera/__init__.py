"""The shared vocabulary: robot models, readings, controllers, profiles and errors."""
