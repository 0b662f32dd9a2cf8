"""Labels, cleaning and sentences: strings in, strings out."""
