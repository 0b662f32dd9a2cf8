"""The workbench's projects: files, the questions asked of them, and a person's answers.

The store holds all that a person decided, and changes only by an action (`edits`, `actions`).
What the model says is worked out from that in the background (`sorter`), and is never stored.
"""
