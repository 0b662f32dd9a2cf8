"""What does it gain from true labels, or from a teacher?"""
