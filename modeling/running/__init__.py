"""Runs an experiment as jobs: launching it, planning, measuring each model, and drawing its report."""
