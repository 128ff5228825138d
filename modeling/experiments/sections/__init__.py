"""Turns an experiment's counts into findings, tables and charts."""
