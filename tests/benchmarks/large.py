"""25 M synthetic ratings from 160,000 users: time, memory, and how soon Ctrl-C is obeyed.

python tests/benchmarks/large.py
"""

import resource
import signal
import threading
import time

import trustsim
from trustsim.cli.progress import progress_bar


def main():
    start = time.perf_counter()
    stream = trustsim.SyntheticCommunity(users=160_000, items=60_000, ratings=25_000_000).stream()
    visits = trustsim.describe(stream)["rater_visits"]
    print(
        f"\nGenerated {stream} in {time.perf_counter() - start:.0f} s: {visits / 1e9:.0f} G visits"
    )

    start, cpu = time.perf_counter(), time.process_time()
    with progress_bar():
        frame = trustsim.Simulation(stream, "trust", k=30).run().predictions()
    wall, cpu = time.perf_counter() - start, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    mae = (frame["prediction"] - frame["rating"]).abs().mean()
    print(f"Replayed in {wall:.0f} s ({cpu:.0f} CPU s), peak {peak:.2f} GB, MAE {mae:.4f}")
    del frame
    interrupt(stream)


def interrupt(stream):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    for delay in (1, 20):  # While indexing, and while predicting.
        main_thread = threading.main_thread().ident
        threading.Timer(delay, signal.pthread_kill, (main_thread, signal.SIGINT)).start()
        start = time.perf_counter()
        try:
            trustsim.Simulation(stream).run().predictions()
        except KeyboardInterrupt:
            print(f"Ctrl-C at {delay} s stopped it in {time.perf_counter() - start - delay:.2f} s")


if __name__ == "__main__":
    main()
