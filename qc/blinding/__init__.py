"""What readers of known kinds score on a blinded config, and so what its gap can detect."""
