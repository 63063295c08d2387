"""From a sweep to an answer: the ranking, the prior and its interval, and the verdict."""
