"""`make validate`: the verdict on real models whose training we know."""
