"""The experiments of Butler 2003 and Adi et al. 2008, on synthetic and on public data."""
