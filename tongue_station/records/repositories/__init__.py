"""One repository per entity, each checking permissions and writing the audit log."""
