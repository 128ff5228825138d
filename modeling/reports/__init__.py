"""A finished report: its stored dashboard, replays, public link and downloads."""
