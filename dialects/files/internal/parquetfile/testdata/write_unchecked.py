"""Writes small Parquet files with no compression and no checksums, so that damage to them reaches the decoders."""
import pyarrow as pa
import pyarrow.parquet as pq

options = dict(compression="none", store_schema=False, write_statistics=False)
flat = pa.table({
    "id": [1, 2, 3],
    "name": ["a", None, "bc"],
    "at": pa.array([1, None, 1], pa.timestamp("us")),
})
pq.write_table(flat, "flat.parquet", use_dictionary=["name", "at"], **options)
pq.write_table(pa.table({"list": [[1, None], [], None]}), "nested.parquet", **options)
