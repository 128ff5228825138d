"""Stored models in use: finding one by name, and the words that it offers."""
