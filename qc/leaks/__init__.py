"""Finding a gene's name, or label language, in the text of a question."""
