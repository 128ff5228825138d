"""Simulated people work through a study's real pages over HTTP, and fake platforms pay them."""
