"""What both models learn with: the linear path, the training loop and the simple models beside them."""
