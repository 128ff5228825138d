"""The commands that train, measure and export models, and run experiments."""
