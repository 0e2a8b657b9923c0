"""Where people name units: label sets, comparisons, disputes and dictionaries' suggestions."""
