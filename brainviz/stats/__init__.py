"""Metrics, intervals and group tests."""
