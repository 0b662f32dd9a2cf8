"""The workbench's projects: a file, the questions asked of it, and a person's answers.

The store holds all that a person decided, and changes only by an action (`edits`, `actions`).
What the model says is worked out from that in the background (`sorter`), and is never stored.
"""
