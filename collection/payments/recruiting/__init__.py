"""Keeping a published listing in step with its study: places, pauses, submissions and the reward."""
