"""Access to the README and the pages of the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGE_PATHS = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
CODE_BLOCK_PATTERN = re.compile(r"^```(python|pycon)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def read_page(path):
    """Return the text of `path`, which is absolute or relative to the repository's root."""
    return (ROOT / path).read_text(encoding="utf-8")
