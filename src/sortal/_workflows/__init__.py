"""Work on whole files: sorting, indexing, sampling, scoring and counting."""
