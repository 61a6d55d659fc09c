"""Redacting a large table: its speed beside tagging, its memory, and its other cells.

python -m benchmarks.tables RUN [--rows 1000000] [--formats csv jsonl parquet]
"""

import argparse
import csv
import json
import os
import random
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from benchmarks.scale import timed

_NAMES = ("Ana Ruiz", "John Smith", "Mira Patel", "Li Wei", "Omar Haddad", "Eva Novak")
_PLACES = ("Lima", "Japan", "Kenya", "New York", "Oslo")
_TEXTS = (
    "{name} flew to {place} on day {n}.",
    'Order {n} is late, said "{name}".\nWe will call again.',
    "Nothing to report about parcel {n} today.",
    "Please write to user{n}@example.com about the office in {place}.",
    "",
)


def make_rows(count: int) -> Iterator[dict[str, str]]:
    choose = random.Random(1).choice
    for n in range(count):
        body = choose(_TEXTS).format(name=choose(_NAMES), place=choose(_PLACES), n=n)
        yield {"id": f"{n:08}", "body": body, "price": f"{n % 50}.10", "by": choose((*_NAMES, ""))}


def write_rows(path: Path, rows: Iterator[dict[str, str]]) -> None:
    if path.suffix == ".parquet":
        import pyarrow.parquet

        schema = pyarrow.schema(dict.fromkeys(("id", "body", "price", "by"), pyarrow.string()))
        with pyarrow.parquet.ParquetWriter(path, schema) as writer:
            while group := list(islice(rows, 100_000)):
                writer.write_table(pyarrow.Table.from_pylist(group, schema))
        return
    with path.open("w", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows)
        else:
            table = csv.DictWriter(file, ["id", "body", "price", "by"])
            table.writeheader()
            table.writerows(rows)


def read_rows(path: Path) -> Iterator[dict[str, str]]:
    if path.suffix == ".parquet":
        import pyarrow.parquet

        for batch in pyarrow.parquet.ParquetFile(path).iter_batches():
            yield from batch.to_pylist()
        return
    with path.open(newline="") as file:
        yield from map(json.loads, file) if path.suffix == ".jsonl" else csv.DictReader(file)


def measure(*arguments: object) -> dict[str, float]:
    before = os.times()
    seconds, peak = timed(*arguments)
    after = os.times()
    cpu = after.children_user + after.children_system
    cpu -= before.children_user + before.children_system
    return {"seconds": round(seconds, 1), "cpu_seconds": round(cpu, 1), "peak_mb": round(peak)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--rows", type=int, default=1_000_000, help="and a fifth, for memory")
    parser.add_argument(
        "--formats", nargs="+", choices=("csv", "jsonl", "parquet"), default=["csv"]
    )
    parser.add_argument("--threads", type=int, help="default: as the commands choose")
    flags = parser.parse_args()
    for form in flags.formats:
        with tempfile.TemporaryDirectory() as folder:
            table, output = Path(folder, f"table.{form}"), Path(folder, f"redacted.{form}")
            given = [flags.run, table, "--field", "body"]
            given += ["--threads", flags.threads] if flags.threads else []
            write_rows(table, make_rows(flags.rows // 5))
            fifth = measure("redact", *given, "--output", output)
            write_rows(table, make_rows(flags.rows))
            redact, tag = measure("redact", *given, "--output", output), measure("tag", *given)
            redacted = others_changed = 0
            for old, new in zip(make_rows(flags.rows), read_rows(output), strict=True):
                redacted += old.pop("body") != new.pop("body")
                others_changed += old != new
        result = {
            "format": form,
            "rows": flags.rows,
            "redact_a_fifth": fifth,
            "redact": redact,
            "tag": tag,
            "speed_beside_tag": round(tag["seconds"] / redact["seconds"], 2),
            "by_cpu_time": round(tag["cpu_seconds"] / redact["cpu_seconds"], 2),
            "rows_redacted": redacted,
            "rows_with_other_changes": others_changed,
        }
        print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
