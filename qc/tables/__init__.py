"""Checking someone else's table, and finding the part of it that holds."""
