"""What is done with a file of predictions: sampling, scoring and counting."""
