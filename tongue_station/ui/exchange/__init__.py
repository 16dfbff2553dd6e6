"""The export and PACS pages, and report printing."""
