"""What every route shares: request context, guards, uploads and downloads."""
