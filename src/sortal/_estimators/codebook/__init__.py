"""From texts to a codebook: read their clauses, group them, and name the groups."""
