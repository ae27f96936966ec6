"""A build hook that copies py3langid's language-detection model, with its licence, into our wheel.

We cannot depend on py3langid at run time: it requires NumPy 2, which would break the pandas and pyarrow of Databricks
15.4 and 16.4. Its model is only plain arrays, which dtgrams reads itself, so the package is needed only to build.
"""

from importlib.metadata import files
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BundleLanguageModel(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        """Add the two files to the wheel's `dtgrams_py3langid` folder. Hatch calls this before each build."""
        installed_files = {file.name: file for file in files("py3langid") or ()}
        for name in ("model.npz.xz", "LICENSE"):
            source = str(installed_files[name].locate())
            build_data["force_include"][source] = f"dtgrams_py3langid/{name}"
