"""The measures of confidence. They know problems and counts, and nothing of trees."""
