"""Administration tabs: accounts, clinic details, backups, import and the audit log."""
