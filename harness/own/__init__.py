"""A team's own data: reading it, choosing what to label next, and predicting the rest."""
