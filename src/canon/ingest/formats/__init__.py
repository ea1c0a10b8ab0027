"""One module for each format. Its `read` turns a file's bytes into a layout, or raises `SkipError`."""
