"""Several models on one split: their differences, ranks, tables and leaderboard."""
