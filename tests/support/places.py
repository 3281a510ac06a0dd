"""Where the things under test are."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WARPTRACE_BUILD", ROOT / "build")).resolve()
WARPTRACE = BUILD / "bin" / "warptrace"
REAL = ROOT / "tests" / "fixtures" / "real"
CASES = Path(os.environ.get("WARPTRACE_CASES", ROOT.parent / "shared" / "cases")).resolve()
