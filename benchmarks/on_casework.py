"""A whole `casework dev`. Usage: on_casework.py async|plain FOLDER [DATABASE_URL]"""

import sys
import time

from serving import serving
from workload import measure

STYLE, FOLDER, *DATABASE = sys.argv[1:]
_IDLE_SECONDS = 3

with serving(FOLDER, database_url="".join(DATABASE)) as server:  # a first start makes the data folder
    server.run("one", number=0, plain=0)
began = time.perf_counter()
with serving(FOLDER, database_url="".join(DATABASE)) as server:
    server.run("one", number=0, plain=0)
    ready = time.perf_counter() - began
    time.sleep(_IDLE_SECONDS)
    measure(server, STYLE, ready_seconds=ready, idle_megabytes=server.megabytes())
