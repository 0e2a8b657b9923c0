"""Cuts as sets of clusters, each a set of leaves, worked out from a tree as the API gives it."""


class Cuts:
    def __init__(self, project, run_id=1):
        self.project, self.path = project, f"runs/{run_id}/cut"
        tree = project.get(f"runs/{run_id}/tree")
        self.size = len(tree["left"]) + 1
        self.children = dict(enumerate(zip(tree["left"], tree["right"], strict=True), self.size))
        self.leaves = [frozenset([leaf]) for leaf in range(self.size)]
        for left, right in self.children.values():
            self.leaves.append(self.leaves[left] | self.leaves[right])

    def level(self, k):
        nodes = {len(self.leaves) - 1}
        while len(nodes) < k:
            nodes ^= {max(nodes), *self.children[max(nodes)]}
        return frozenset(self.leaves[node] for node in nodes)

    def read(self, text):
        if text.isdigit():
            return self.level(int(text))
        return frozenset(
            frozenset().union(*(self.leaves[int(node)] for node in key.split(".")))
            for key in text.split("_")
        )

    def saved(self):
        return self.read(self.project.get(self.path)["cut"])

    def nodes(self, cluster):
        found = []
        for node in reversed(range(len(self.leaves))):
            if self.leaves[node] <= cluster:
                found.append(node)
                cluster -= self.leaves[node]
        return found[::-1]

    def key(self, cluster):
        return ".".join(map(str, self.nodes(cluster)))

    def spell(self, cut):
        return "_".join(sorted(map(self.key, cut))) if len(cut) > 1 else "1"

    def split(self, cut, cluster):
        nodes = self.nodes(cluster)
        parts = nodes if len(nodes) > 1 else self.children.get(nodes[0], nodes)
        return cut - {cluster} | {self.leaves[node] for node in parts}

    def merge(self, cut, *clusters):
        return cut - set(clusters) | {frozenset().union(*clusters)}

    def send(self, was, cut, project=None, **more):
        body = {"cut": self.spell(cut), "was": self.spell(was), **more}
        return (project or self.project).send("PUT", self.path, body)
