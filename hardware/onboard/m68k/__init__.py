"""The program for the Motorola 68331 of a Khepera I or II, and an emulator to run it in."""
