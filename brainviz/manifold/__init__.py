"""The two-dimensional manifold of structural connectomes."""
