"""The command, the API, the workbench and the report. They parse, call and show."""
