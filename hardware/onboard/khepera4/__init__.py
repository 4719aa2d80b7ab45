"""The program for the Linux computer of a Khepera IV, and its way there."""
