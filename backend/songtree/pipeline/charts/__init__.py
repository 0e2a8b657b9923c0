"""Figures for files and notebooks.

`drawing`, `plots` and `dendrogram` load matplotlib, so import them where a figure is drawn.
"""
