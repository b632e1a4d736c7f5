"""What a stored run shows: scores, explanations, comparisons and diagnoses."""
