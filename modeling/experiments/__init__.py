"""Defines experiments, measures their cells, and turns the counts into sections of a report."""
