"""What `anonymize` needs across files: corrections, keys, the record and the audit."""
