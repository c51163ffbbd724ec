"""Slurm's block rules in their plainest form, slowly, to compare mete with."""
from itertools import combinations
from math import ceil


def chunks(blocks, span):
    return [blocks[first:first + span] for first in range(0, len(blocks), span)]


def best_fit(candidates, wanted, free):
    """The smallest that has enough, or else the largest; the last of equals."""
    def size(blocks):
        return sum(free[block] for block in blocks)
    enough = [each for each in candidates if size(each) >= wanted]
    return min(reversed(enough), key=size) if enough else max(reversed(candidates), key=size)


class Model:
    def __init__(self, block_nodes, sizes):
        self.block_nodes = block_nodes
        self.blocks = list(range(len(block_nodes)))
        self.sizes = sizes or [block_nodes[0] << level for level in range(5)]
        self.base = self.sizes[0]

    def span(self, nodes):
        return next((size // self.base for size in self.sizes if size >= nodes), len(self.blocks))

    def segment(self, free, nodes):
        """The nodes that one segment takes from each block, or None."""
        piece = max([size for size in self.sizes if size < nodes], default=self.base)
        limit, piece_span = ceil(nodes / piece), piece // self.base

        def qualifies(group):
            pieces = [sum(free[block] for block in each) for each in chunks(group, piece_span)]
            return any(sum(some) >= nodes for some in combinations(pieces, min(limit, len(pieces))))
        groups = list(filter(qualifies, chunks(self.blocks, self.span(nodes))))
        if not groups:
            return None
        group, left = best_fit(groups, nodes, free), list(free)
        limited = limit < ceil(self.span(nodes) / piece_span)
        source = [] if limited else group
        while nodes:
            if not any(left[block] for block in source):
                source = best_fit(chunks(group, piece_span), nodes, left)
            block, = best_fit(chunks(source, 1), nodes, left)
            count = min(nodes, left[block])
            left[block] -= count
            nodes -= count
        return [before - after for before, after in zip(free, left)]

    def segments(self, free, nodes, segment, spread):
        total = [0] * len(free)
        for _ in range(nodes // segment):
            taken = self.segment(free, segment)
            if not taken:
                return None
            total = [sum(pair) for pair in zip(total, taken)]
            free = [0 if spread and used else had - used for had, used in zip(free, taken)]
        return total

    def place(self, free, nodes, segment, spread, consolidate):
        if not (segment and consolidate):
            return self.segments(free, nodes, segment or nodes, spread)
        extent = nodes // segment * ceil(segment / self.base) * self.base if spread else nodes
        homes = [home for home in chunks(self.blocks, self.span(extent))
                 if sum(free[block] for block in home) >= nodes]

        def within(groups):
            return [count if any(block in group for group in groups) else 0
                    for block, count in enumerate(free)]
        while first := self.segment(within(homes), segment):
            home = next(home for home in homes if any(first[block] for block in home))
            if total := self.segments(within([home]), nodes, segment, spread):
                return total
            homes.remove(home)
        return None

    def answer(self, free, nodes, segment, *flags):
        """Slurm's result, and the nodes in each block."""
        if segment and nodes % segment:
            return "rejected", None
        if placed := self.place(free, nodes, segment, *flags):
            return "started", placed
        ever = self.place(self.block_nodes, nodes, segment, *flags)
        return "pending" if ever else "rejected", None
