"""Video files. Importing any module of this package loads PyAV."""
