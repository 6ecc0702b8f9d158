"""Show some of a result beside the truth, and count the right labels.

python sample_data/check.py RESULT.csv LABELS.csv [--at-least 0.95]
"""

import argparse
import csv
import sys
from pathlib import Path

SHOWN = 12


def read(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("result", type=Path)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--at-least", type=float, default=0, help="fail below this accuracy")
    args = parser.parse_args()

    truth = {row["node"]: row["label"] for row in read(args.labels)}
    rows = read(args.result)
    unseeded = [row for row in rows if row["status"] != "seed"]
    print(f"\n{'node':<52}{'label':<10}{'truth':<10}confidence")
    for row in unseeded[:: len(unseeded) // SHOWN + 1]:
        node, confidence = row["node"], float(row["confidence"])
        print(f"{node:<51} {row['label']:<10}{truth[node]:<10}{confidence:.2f}")
    right = sum(row["label"] == truth[row["node"]] for row in unseeded)
    print(
        f"\nFrom {len(rows) - len(unseeded)} seeds, {right:,} of the other {len(unseeded):,} nodes"
        f" got the right label ({right / len(unseeded):.1%}). Every row is in {args.result}."
    )
    sys.exit(right < args.at_least * len(unseeded))


if __name__ == "__main__":
    main()
