"""`preload.py LIBRARY ARG...` preloads a library into pytest, but not into the JVMs that tests start."""

import os
import sys

if __name__ == "__main__":
    start = "import os, pytest; del os.environ['LD_PRELOAD']; raise SystemExit(pytest.main())"
    os.environ["LD_PRELOAD"] = sys.argv[1]
    os.execv(sys.executable, [sys.executable, "-c", start, *sys.argv[2:]])
