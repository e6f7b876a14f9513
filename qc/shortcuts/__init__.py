"""How well the label can be guessed without knowing any biology."""
