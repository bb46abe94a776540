"""`python -m benchmarks [NAME]...` runs the named ones, or all but those that ask a model."""

import subprocess
import sys

USUAL = [
    "calls",
    "large",
    "large_time",
    "serve",
    "clicks",
    "costs",
    "compact",
    "exchange",
    "evals",
    "durability",
]

for name in sys.argv[1:] or USUAL:
    print(f"\n## {name}\n", flush=True)
    done = subprocess.run([sys.executable, "-m", f"benchmarks.{name}"])  # each with fresh memory
    if done.returncode:
        sys.exit(done.returncode)
