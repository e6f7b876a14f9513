"""What a builder declares. The engine knows a dataset only through these types."""
