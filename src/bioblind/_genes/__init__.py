"""A blinded dataset from any table of genes and labels. Recipes and `cellage` are made with it."""
