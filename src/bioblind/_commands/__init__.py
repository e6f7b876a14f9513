"""The functions that `bioblind` exports."""
