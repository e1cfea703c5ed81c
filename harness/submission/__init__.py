"""From a user's runs to rows of a leaderboard that others can trust."""
