"""Reading a model's tensors from its safetensors file, with no torch."""

import json
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from sortal._engines.encoders.files import damaged
from sortal._engines.encoders.protocol import Vectors


class Weights:
    """Call it with a tensor's name, and it gives that tensor as float32."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            self._file = cast(Any, safe_open(path, "np"))
        except (SafetensorError, FileNotFoundError) as error:
            raise damaged(path) from error
        self.names: list[str] = self._file.keys()
        self._stored = {name: name for name in self.names}
        for name in self.names:
            # A model that was saved with a head has its body under a prefix such as "bert.", and
            # the first BERT models call a layer norm's weight and bias gamma and beta.
            usual = name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")
            self._stored.setdefault(usual, name)
            self._stored.setdefault(usual.partition(".")[2], name)

    def __contains__(self, name: str) -> bool:
        return name in self._stored

    def __call__(self, name: str) -> Vectors:
        if name not in self:
            raise damaged(self._path)
        self._prepare_type(self._stored[name])
        return np.asarray(self._file.get_tensor(self._stored[name]), np.float32)

    def table(self, name: str) -> NDArray[Any]:
        """A matrix in the file's own type, whose rows are read only when they are used."""
        if name not in self:
            raise damaged(self._path)
        stored = self._stored[name]
        self._prepare_type(stored)
        dtype = self._file.get_slice(stored)[:1].dtype
        # The file is the length of a JSON header, the header, and then the tensors.
        with self._path.open("rb") as file:
            entry = json.loads(file.read(int.from_bytes(file.read(8), "little")))[stored]
            offset = file.tell() + entry["data_offsets"][0]
        return np.asarray(np.memmap(self._path, dtype, "r", offset, tuple(entry["shape"])))

    def _prepare_type(self, stored: str) -> None:
        if self._file.get_slice(stored).get_dtype() == "BF16":
            import ml_dtypes  # noqa: F401  (which teaches NumPy that type)
