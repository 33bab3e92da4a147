"""`make bench`, or `make bench ARGS="penguins scale"`. See docs/performance.md."""

import sys
import tempfile
from pathlib import Path

from benchmarks import cluster, commands, desk, grading, sharing

SECTIONS = {
    "penguins": grading.penguins,
    "peers": grading.peers,
    "assignments": grading.other_assignments,
    "sharing": sharing.ratios,
    "authoring": commands.authoring,
    "scale": commands.at_scale,
    "cluster": cluster.ceiling,
    "desk": desk.against_formgrader,
    "large-desk": desk.large_class,
}

if unknown := set(sys.argv[1:]) - SECTIONS.keys():
    sys.exit(f"No section {unknown.pop()!r}. Choose from: {', '.join(SECTIONS)}")
for name in sys.argv[1:] or SECTIONS:
    print(f"\n## {name}", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        for line in SECTIONS[name](Path(folder)):
            print(line, flush=True)
