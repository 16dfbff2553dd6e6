"""The database driver, migrations, encrypted image files and serialised schemas."""
