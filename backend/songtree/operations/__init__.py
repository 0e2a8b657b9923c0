"""Running a server: health, logs, upgrades and backups."""
