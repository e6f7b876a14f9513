"""Sheets for a person to check, and their verdicts."""
