"""A stand-in for bcc's and eunomia's collectors. It does what $ON_MODE or $OFF_MODE says, and logs its arguments."""

import os
import subprocess
import sys
import time
from pathlib import Path

words = sys.argv[1:]
side = "ON" if "-F" in words else "OFF"
mode = os.environ.get(f"{side}_MODE", "")
helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(600)"], stderr=subprocess.DEVNULL)
tasks = Path(f"/proc/{words[1]}/task").iterdir() if words[0] == "-p" else [Path(f"/proc/{words[1]}")]
names = sorted((task / "comm").read_text().strip() for task in tasks)
try:
    with open(os.environ["CALLS"], "a") as log:
        print(os.getpid(), helper.pid, Path(sys.argv[0]).name, *words, file=log)
    if mode == "denied":
        sys.exit("could not open bpf map: counts, error: Operation not permitted")
    time.sleep(int(words[-1]))
except KeyboardInterrupt:
    while mode == "deaf":
        time.sleep(1)
for name in names if mode != "silent" else []:
    print(f"{name};main;calc 10" if side == "ON" else f"{name};main;read;schedule;bpf_trace_run4;bpf_prog_1f_x 50000")
