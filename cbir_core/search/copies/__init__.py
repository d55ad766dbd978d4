"""Finding edited copies among a collection's pictures, from their thumbnails alone.

1. `content` trims borders and caption bars, and `patches` gives each picture a few dozen 64-bit codes.
2. `candidates` finds the pairs with like codes in agreeing places.
3. `verification` lines a pair up (`alignment`) and compares its pixels (`likeness`).
4. `grouping` chooses which pairs to verify, and keeps a chain of copies from becoming one group.
"""

from cbir_core.search.copies.finder import find_copies

__all__ = ["find_copies"]
