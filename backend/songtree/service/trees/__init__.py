"""A finished clustering: its cut, the names of its clusters, and its checks."""
