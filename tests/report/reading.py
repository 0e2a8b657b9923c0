"""What a report says, read back from its HTML."""

import re
from html import unescape


def counts(html):
    """How many units there are, how many each type has, and how many have no type."""
    typed, untyped = re.search(r'data-units="(\d+)" data-untyped="(\d+)"', html).groups()
    types = re.findall(r'data-type="([^"]*)" data-units="(\d+)"', html)
    sizes = {unescape(name): int(size) for name, size in types}
    return int(typed) + int(untyped), sizes, int(untyped)


def methods_of(html):
    return unescape(re.search(r'<p class="methods">(.*?)</p>', html, re.DOTALL)[1])
