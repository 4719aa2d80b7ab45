"""Driving by keyboard."""
