"""Reading rows from CSV, JSON, Parquet and pandas DataFrames."""
