from dtgrams.progress import Progress as Progress  # TEMPORARY
from dtgrams.progress import format_duration as duration  # noqa  # TEMPORARY
from dtgrams.progress import log as log  # TEMPORARY
from dtgrams.progress import logging_every_minute as ticking  # noqa  # TEMPORARY
