"""Leaderboards: pure functions of run records."""
