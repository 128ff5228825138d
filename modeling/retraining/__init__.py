"""Retrains each corpus's group of models as the corpus grows, and decides which versions are served."""
