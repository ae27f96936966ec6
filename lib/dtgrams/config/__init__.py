"""The pipeline's settings: `schema` declares them, and `loading` reads them from a TOML file and from `--set`."""

from dtgrams.config.loading import build_settings, load_settings, pair_name, read_settings_file
from dtgrams.config.schema import Settings, SparkSettings, TranslateSettings

__all__ = [
    "Settings",
    "SparkSettings",
    "TranslateSettings",
    "build_settings",
    "load_settings",
    "pair_name",
    "read_settings_file",
]
