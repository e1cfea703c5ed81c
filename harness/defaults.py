"""The only plugin names that the core knows: what it takes when the user names nothing."""

BASELINE = "random"
MODEL = "ngram"
DISTANCE = "euclidean"
SELECT = "badge"
COVERAGE = "typiclust"  # while there is nothing to learn from
