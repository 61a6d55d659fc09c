"""Tag a partitioned Parquet table on Dask: python examples/tag_with_dask.py RUN TABLE FIELD OUTPUT

TABLE and OUTPUT are folders of Parquet files. Each row keeps its columns, and gains `entities`.
"""

import sys

import dask
import dask.dataframe
import pandas as pd
import pyarrow as pa

from ner_lightning import Tagger

ENTITY = {"text": "string", "label": "string", "start": "int64", "end": "int64"}
ENTITIES = pa.field("entities", pa.list_(pa.struct([*ENTITY.items(), ("confidence", "float64")])))


def tag_partition(rows: pd.DataFrame, field: str, tagger: Tagger) -> pd.DataFrame:
    found = tagger.tag_many(rows[field].fillna(""))
    return rows.assign(entities=[[entity._asdict() for entity in each] for each in found])


if __name__ == "__main__":
    run, folder, field, output = sys.argv[1:]
    # The tagger travels to the workers by pickle, so they need no copy of its folder.
    # Dask gives each core a worker, so each tagger gets one thread.
    dask.config.set({"scheduler": "processes", "dataframe.convert-string": False})
    tagger = dask.delayed(Tagger.load(run, threads=1))
    # With Arrow's types, a column of integers that has nulls does not turn into floats.
    table = dask.dataframe.read_parquet(folder, dtype_backend="pyarrow")
    empty = table.head(0)
    tagged = table.map_partitions(tag_partition, field, tagger, meta=empty.assign(entities=None))
    schema = pa.Schema.from_pandas(empty, preserve_index=False).remove_metadata()
    tagged.to_parquet(output, schema=schema.append(ENTITIES), write_index=False)
