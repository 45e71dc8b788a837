"""`auto`'s linear and tree parts, and the weights that join them to its networks."""
