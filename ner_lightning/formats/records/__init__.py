"""What JSON, CSV and Parquet records have in common."""
