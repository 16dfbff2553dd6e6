"""Patient search, creation, editing, merging and erasure."""
