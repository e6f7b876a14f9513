"""What every part needs: errors, hashing, limits, progress, settings, statistics and threads."""
