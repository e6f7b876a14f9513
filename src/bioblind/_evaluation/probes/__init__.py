"""Scoring gene embeddings on a gene-probes release."""
