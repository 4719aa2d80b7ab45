"""The compiled simulator: every function here steps all the lanes of one block."""
