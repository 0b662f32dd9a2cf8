"""What `sortal serve` was given for the workbench."""

import json
import sys
import threading
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from pydantic import TypeAdapter

from sortal import InputError
from sortal._workflows.projects import proposals
from sortal._workflows.projects.actions import AddQuestion
from sortal._workflows.projects.uploads import Reading
from sortal._workflows.projects.workspace import Workspace
from sortal._workflows.service import Estimator

_EXAMPLE = "passenger-feedback.csv"
# Saving an answer hands the interpreter to the sorting thread dozens of times.
# At Python's usual 5 ms, getting it back would take longer than all of the work.
_SWITCH_SECONDS = 0.0002


@dataclass
class Bench:
    folder: Path
    options: dict[str, Any]
    model: Estimator | None
    endpoint: dict[str, Any] | None
    _workspace: Workspace | None = None
    _opening: threading.Lock = field(default_factory=threading.Lock)

    @property
    def workspace(self) -> Workspace:
        """Opened at its first use, so that a server that is only an API leaves no folder."""
        with self._opening:
            if self._workspace is None:
                self._workspace = Workspace(self.folder, self.options)
                sys.setswitchinterval(_SWITCH_SECONDS)
            return self._workspace

    def describe_offers(self) -> dict[str, Any]:
        """The model's labels to start from, and no more of the endpoint's URL than its host."""
        return {
            "starter": self.model and proposals.describe_starter(self.model),
            "endpoint": self.endpoint and urlsplit(self.endpoint["teacher"]).hostname,
        }

    def choose_teacher(self, who: str) -> dict[str, Any]:
        if who == "judge":
            return {"teacher": "local"}
        if self.endpoint is None:
            raise InputError("This server was started without a language model to ask.")
        return self.endpoint

    def start_example(self, project: str) -> None:
        folder = resources.files(__package__).joinpath("example")
        workspace = self.workspace
        upload = workspace.upload(_EXAMPLE, folder.joinpath(_EXAMPLE).read_bytes())
        entries = json.loads(folder.joinpath("questions.json").read_bytes())
        questions = TypeAdapter(list[AddQuestion]).validate_python(entries)
        workspace.create(project, upload, _EXAMPLE, Reading(), questions)
