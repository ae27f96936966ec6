"""A build hook that puts py3langid's language-detection model, with its licence, into our wheel.

We cannot depend on py3langid at run time: it requires NumPy 2, which would break the pandas and pyarrow of Databricks
15.4 and 16.4. Its model is only plain arrays, which dtgrams reads itself, so the package is needed only to build.

The model is decompressed here, once, because decompressing it at run time would cost every process half a second. Each
array becomes a `.npy` file, which dtgrams memory-maps, so that all processes on a machine share one copy.
"""

import io
import lzma
from importlib.metadata import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleLanguageModel(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Add the licence and a file for each array to the wheel's folder `dtgrams_py3langid`."""
        installed_files = {file.name: file for file in files("py3langid") or ()}
        build_data["force_include"][str(installed_files["LICENSE"].locate())] = "dtgrams_py3langid/LICENSE"

        with np.load(io.BytesIO(lzma.decompress(installed_files["model.npz.xz"].read_binary()))) as model:
            arrays = dict(model)
        # `ptc` has the n-grams' log-likelihoods as 16-bit floats, which SciPy's sparse matrices cannot multiply.
        arrays["ptc"] = arrays["ptc"].astype(np.float32)
        self._unpacked = TemporaryDirectory()
        for name, array in arrays.items():
            path = Path(self._unpacked.name, f"{name}.npy")
            np.save(path, array)
            build_data["force_include"][str(path)] = f"dtgrams_py3langid/{path.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        """Delete the temporary files. Hatch calls this once the wheel is written."""
        self._unpacked.cleanup()
