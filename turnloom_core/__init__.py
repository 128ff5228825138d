"""What every other package stands on. The prefix keeps a user's own `jobs.py` from being taken for ours."""
