"""What differs between operating systems. `native` is this one's module of the two.

Both have the same names, which mypy checks against their callers, once for each platform.
"""

import sys

if sys.platform == "win32":
    from console.platforms import windows as native
else:
    from console.platforms import posix as native

__all__ = ["native"]
