"""What every app stands on: start-up, errors for users, stored files, charts and sheets."""
