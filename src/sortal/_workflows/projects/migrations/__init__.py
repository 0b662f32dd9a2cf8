"""Bringing in the workspaces of earlier releases. Nothing else knows their formats."""
