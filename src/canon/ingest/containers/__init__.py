"""Files that hold other files. Each format's module lists its members, and `unpacking` makes documents of them."""
