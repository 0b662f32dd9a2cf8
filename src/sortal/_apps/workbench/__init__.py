"""The workbench's page, and the routes that it calls."""
