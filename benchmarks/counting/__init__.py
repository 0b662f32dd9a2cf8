"""Can its counts, changes and warnings be trusted?"""
