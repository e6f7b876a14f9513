"""Source files pinned by hash: the snapshot, the cache, and fetching from upstream."""
