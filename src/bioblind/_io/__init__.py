"""From bytes to text to tables, and writes that appear whole or not at all."""
