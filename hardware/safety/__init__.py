"""What stops the wheels: these robots keep their last speed for ever."""
