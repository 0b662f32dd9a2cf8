"""Users' files and values in and out: tables, safe writes and messages."""
