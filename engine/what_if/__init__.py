"""A world drawn from documents: one question, its stakeholders, and no hidden truth."""
