"""What the workflow asks before any job runs: the settings, the data, and the names of files."""
