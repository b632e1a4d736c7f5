"""Many simple agents, held in arrays."""
