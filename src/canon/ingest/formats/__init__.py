"""One module for each format. Its `read` turns a file's bytes into a layout, or raises `SkipError`.

A format whose text includes that of other files is also given a `ReadInner`, so that it imports none of their readers.
"""
