"""Scoring predictions against the frozen key."""
