"""The report: what it says, and the page that shows it."""
