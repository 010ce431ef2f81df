"""Alzheimer's connectomics: progression from longitudinal fMRI and a manifold of structural connectomes."""
