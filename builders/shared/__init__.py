"""What several builders have in common. No builder imports from another."""
