"""Strict fakes of the platforms, served on loopback, for simulations and tests.

They follow the platforms' published descriptions and share no code with our clients, so that a client's
misreading of units, paging or states shows up here instead of being agreed with.
"""
