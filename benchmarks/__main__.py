"""`python -m benchmarks [NAME]...` runs the named ones, or all but those that ask the embedded model."""

import subprocess
import sys

USUAL = ["calls", "clicks", "costs", "compact", "exchange", "durability"]

for name in sys.argv[1:] or USUAL:
    print(f"\n## {name}\n", flush=True)
    if status := subprocess.run(
        [sys.executable, "-m", f"benchmarks.{name}"]
    ).returncode:  # each with fresh memory
        sys.exit(status)
