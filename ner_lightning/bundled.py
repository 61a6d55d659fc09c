"""Where the configs and the sample are."""

from pathlib import Path


def bundled(name: str) -> Path:
    """A folder that lies inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
