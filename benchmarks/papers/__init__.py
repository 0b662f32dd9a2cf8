"""How does it compare with the two papers, and their baselines?"""
