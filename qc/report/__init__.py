"""What the checks found, as JSON and as a page."""
