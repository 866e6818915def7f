"""Parse bytes or an in-memory object into a `RawTable`. No module here sees the gold."""
