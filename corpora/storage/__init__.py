"""The files of a stored version: writing and reading its text, splits, tags and masks."""
