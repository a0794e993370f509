"""What a second core and the cache gain `clfixer check`, by the clock."""

import argparse
import os
import tempfile
import time

from check_speed import CLFIXER, measure


def seconds(*words: str) -> float:
    start = time.perf_counter()
    measure([*CLFIXER, "check", "--target", "clvk-v3d", *words])
    return time.perf_counter() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+")
    paths = parser.parse_args().paths
    one, two = (min(seconds("--no-cache", "--jobs", jobs, *paths) for _ in range(2)) for jobs in "12")
    print(f"one core {one:.2f} s, two cores {two:.2f} s: {one / two:.2f}x")
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache
        cold, warm = seconds(*paths), seconds(*paths)
    print(f"cold {cold:.2f} s, cached {warm:.2f} s: {warm / cold:.0%}")
