"""What `import songtree` offers: the main path, for scripts, notebooks and the command line.

These functions take paths, tables and plain keywords, and give results that line up with the units
that were passed in. The work is done in `pipeline`. Channels count from 1 here, as in every table.
"""
