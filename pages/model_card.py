"""The model_card page."""
