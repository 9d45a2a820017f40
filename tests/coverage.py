"""coverage.py BUILD: line coverage by folder, and the files with most lines never run."""

import json
import subprocess
import sys
from collections import Counter, defaultdict
from pathlib import Path

FOLDERS = ("sim", "policies", "traces")
TARGET = 0.9

lines = defaultdict(dict)
notes = [path for path in Path(sys.argv[1]).rglob("*.gcno") if "tests" not in path.parts]
for report in subprocess.run(["gcov", "--json-format", "--stdout", *notes], capture_output=True,
                             text=True, check=True).stdout.splitlines():
    for source in json.loads(report)["files"]:
        seen = lines[Path(source["file"])]
        for line in source["lines"]:
            seen[line["line_number"]] = seen.get(line["line_number"]) or line["count"] > 0

missed = Counter({path: sum(not ran for ran in seen.values())
                  for path, seen in lines.items() if path.parts[0] in FOLDERS})
for path, count in missed.most_common(10):
    print(f"{count:5} lines never run in {path}")
shares = {}
for folder in FOLDERS:
    paths = [path for path in missed if path.parts[0] == folder]
    shares[folder] = 1 - sum(missed[path] for path in paths) / sum(len(lines[path]) for path in paths)
    print(f"{shares[folder]:.1%} of {folder}/")
sys.exit(min(shares.values()) < TARGET)
