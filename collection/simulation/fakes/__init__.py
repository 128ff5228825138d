"""Strict loopback fakes for the platforms, for rehearsals and tests.

They follow the platforms' published descriptions and share no code with our clients, so that a client's
misreading of units, paging or states shows up here instead of being agreed with.
"""
