"""Writes sample files with pyarrow and pandas into the current folder."""
import datetime as dt
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

at = dt.datetime(2024, 1, 15, 10, 0, 0, 120000)


def write(name, options=None, **columns):
    pq.write_table(pa.table(columns), name + ".parquet", **(options or {}))


write(
    "decimals",
    {"store_decimal_as_integer": True},
    a=pa.array([Decimal("-0.05"), None], pa.decimal128(7, 2)),
    b=pa.array([Decimal("1234567890.1234"), 0], pa.decimal128(18, 4)),
    c=pa.array([Decimal("-5000000000000.0000000001"), -1], pa.decimal128(38, 10)),
)
write(
    "times",
    ms=pa.array([at], pa.timestamp("ms")),
    us=pa.array([at], pa.timestamp("us", "Europe/Berlin")),
    ns=pa.array([-1], pa.timestamp("ns")),
    day=pa.array([-735160], pa.date32()),
    clock=pa.array([at.time()], pa.time32("ms")),
)
write("int96", {"use_deprecated_int96_timestamps": True}, at=[at, dt.datetime(1, 1, 1), dt.datetime(9999, 12, 31)])
write(
    "scalars",
    {"data_page_version": "2.0", "compression": "zstd", "row_group_size": 2},
    u32=pa.array([2**32 - 1, None, 1], pa.uint32()),
    u64=pa.array([2**64 - 1, None, 1], pa.uint64()),
    f=pa.array([0.1, None, float("-inf")], pa.float32()),
    ok=[False, True, None],
    s=["", None, None],
    none=[None, None, None],
    id=pa.array([bytes(range(16)), None, None], pa.uuid()),
)
write("halves", h=pa.array([1.5, None, -0.1], pa.float32()).cast(pa.float16()))
write(
    "nested",
    lists=[[[1, None], [], None], None, []],
    items=[[{"a": 1, "b": ["x"]}, None], [{"a": None, "b": []}], None],
    pairs=pa.array([[(1, "a"), (2, None)], [], None], pa.map_(pa.int32(), pa.string())),
)

frame = pd.DataFrame({"id": [1, 2], "price": [41.25, None], "at": [at, None], "name": ["Größe", "a,b"]})
frame.to_excel("frame.xlsx", index=False, startrow=2, startcol=1)
frame.to_csv("frame.csv")
frame.to_xml("frame.xml", index=False, parser="etree")
frame.to_json("frame.json", orient="table", index=False)
