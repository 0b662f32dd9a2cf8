"""Every command. Importing a module adds its commands, and --help lists them in this order."""

from importlib import import_module

from sortal._apps.command.app import app

__all__ = ["app"]

_MODULES = (
    "sort_commands",
    "lesson_commands",
    "codebook_commands",
    "results_commands",
    "index_command",
    "serve_command",
)
for _module in _MODULES:
    import_module(f"{__package__}.{_module}")
