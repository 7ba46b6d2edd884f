"""The engine of every batch: items in, outcomes out. It knows no job."""
