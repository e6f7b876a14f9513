"""Judging a model against a release: its replies, its embeddings, and the harnesses that run it."""
