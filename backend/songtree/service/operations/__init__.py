"""Looking after an installation: health and backups."""
