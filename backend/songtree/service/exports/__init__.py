"""Units, results and reports, as files for other programs."""
