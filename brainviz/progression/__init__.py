"""Progression from longitudinal fMRI: connectivity, the SDE-GNN and its biomarkers."""
