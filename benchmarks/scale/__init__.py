"""Does it hold up on large files, under load and when killed?"""
