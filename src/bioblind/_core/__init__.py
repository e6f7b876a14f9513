"""What every part needs: errors, hashing, limits, progress, settings and intervals."""
