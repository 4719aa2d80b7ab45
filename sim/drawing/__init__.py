"""Pictures of tasks, and of controllers at work in them."""
