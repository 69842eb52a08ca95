"""Checks that pandas and pyarrow read the given files as the values that were written."""
import datetime as dt
import json
import sys
from decimal import Decimal

import pandas as pd
import pyarrow.csv
import pyarrow.parquet

want = {
    "id": [9007199254740993, -2],
    "the name": ['=1+1, "é"\n<b>', None],
    "price": [Decimal("-9.50"), Decimal("0.25")],
    "wide": [Decimal("-5000000000000.0000000001"), Decimal(1)],
    "ratio": [0.1, 1e300],
    "ok": [True, False],
    "day": [dt.date(2024, 1, 15), dt.date(1899, 1, 1)],
    "at": [dt.datetime(2024, 1, 15, 10, 0, 0, 120000), dt.datetime(2024, 1, 15, 10, 0, 0, 120001)],
    "doc": ['{"a":1}', None],
}

# Text formats have no types, so each value is read as the wanted one's.
parsers = {
    int: int,
    float: float,
    str: lambda v: v if isinstance(v, str) else json.dumps(v, separators=(",", ":")),
    Decimal: lambda v: Decimal(str(v)),
    bool: lambda v: {"true": True, "false": False}[str(v).lower()],
    dt.date: lambda v: pd.Timestamp(v).date(),
    dt.datetime: pd.Timestamp,
}
readers = {
    "csv": lambda p: pd.read_csv(p, dtype=str),
    "gz": lambda p: pd.read_csv(p, dtype=str),
    "tsv": lambda p: pd.read_csv(p, dtype=str, sep="\t"),
    "json": lambda p: pd.read_json(p, dtype=False, convert_dates=False, precise_float=True),
    "jsonl": lambda p: pd.read_json(p, dtype=False, convert_dates=False, precise_float=True, lines=True),
    "xlsx": lambda p: pd.read_excel(p, dtype=object),
    "xml": lambda p: pd.read_xml(p, dtype=str, parser="etree").rename(columns={"the_x0020_name": "the name"}),
    "parquet": pd.read_parquet,
}

for path in sys.argv[1:]:
    extension = path.rsplit(".", 1)[1]
    frame = readers[extension](path)
    assert list(frame.columns) == list(want), (path, frame.columns)
    for name, values in want.items():
        if name == "wide" and "json" in extension:
            # pandas reads every JSON number as a float.
            assert '"wide":-5000000000000.0000000001' in open(path, encoding="utf-8").read()
            continue
        got = [None if pd.isna(v) else parsers[type(values[0])](v) for v in frame[name]]
        assert got == values, (path, name, got)
    if extension == "parquet":
        assert pyarrow.parquet.read_table(path).to_pydict() == want
    if extension == "csv":
        assert pyarrow.csv.read_csv(path).column("id").to_pylist() == want["id"]
