"""The script that starts the server as a process detached from the user's program."""

import os
import pickle
import sys

if __name__ == "__main__":
    import_path, arguments = pickle.load(sys.stdin.buffer)
    # `run` becomes the program, whose `wait` must not find a child that it never made.
    if os.fork():
        os._exit(0)
    sys.path[:] = map(os.path.abspath, import_path)
    from clfixer.intercept.server import serve

    serve(*pickle.loads(arguments))
