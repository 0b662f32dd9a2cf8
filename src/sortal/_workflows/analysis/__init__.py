"""What is done with a sorted file: sampling, scoring, counting, comparing and reporting."""
