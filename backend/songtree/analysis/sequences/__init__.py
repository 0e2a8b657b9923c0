"""The structure of song above the unit: phrases, themes and their models (Butler 6.3.2)."""
