"""Every command. Importing a module adds its commands, and --help lists them in this order."""

from importlib import import_module

from sortal._apps.command.app import app

__all__ = ["app"]

for _module in ("sorting", "teaching", "suggesting", "analysing", "indexing", "serving"):
    import_module(f"{__package__}.{_module}")
