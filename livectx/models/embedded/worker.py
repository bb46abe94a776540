"""The process that serves the embedded model, run as a script: `worker.py MODEL_FILE WINDOW`.

It reads its API key from standard input, prints its address, and ends when standard input closes,
which happens however its parent ends.
"""

import os
import signal
import sys
import threading

SLOTS = 2  # the two columns of a comparison answer at once


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to handle
    key = sys.stdin.readline().strip()
    watch = threading.Thread(target=_end_with_parent, daemon=True)
    watch.start()
    report = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # whatever llama.cpp prints goes to the log

    import psutil
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = sys.argv[1]
    # Leave a core free. The threads wait for each other at every step, so one that has to share
    # a core slows all of them many times.
    cores = psutil.cpu_count(logical=False) or 2
    threads = min(max(cores - 1, 1), 8)
    params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads
    params.n_parallel = SLOTS
    params.n_ctx = int(sys.argv[2]) * SLOTS
    params.cache_ram_mib = 256
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [key]
    params.ui = False
    params.endpoint_slots = False
    params.verbosity = 1
    server = xllamacpp.Server(params)
    print(server.listening_address, file=report, flush=True)
    watch.join()


def _end_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    main()
