"""The key file, sign-in throttling, authorisation and the audit chain."""
