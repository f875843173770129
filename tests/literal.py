"""The definitions, word for word and in exact fractions: slow, and easy to check by eye."""

from collections import defaultdict
from fractions import Fraction
from math import floor, sqrt


def mean(values):
    values = list(values)
    return sum(values) / len(values) if values else 0


def replay(stream, weights="value", **settings):
    """Each event's prediction, or None."""
    model = Model(stream.scale, weights, **settings)
    for user, item, rating, _ in stream.to_frame().itertuples(index=False):
        yield model.predict(user, item)
        model.learn(user, item, Fraction(rating))


class Model:
    def __init__(self, scale, weights, **settings):
        self.__dict__.update(settings)
        self.weight = getattr(self, weights)
        self.low, self.high = Fraction(scale.low), Fraction(scale.high)
        self.span = Fraction(scale.span)
        self.unit = self.span / 5
        self.profile = {}  # In order of arrival.
        self.earned, self.gaps = defaultdict(Fraction), defaultdict(list)
        self.events, self.events_since = defaultdict(int), defaultdict(int)

    beta = potential = 0
    evidence, beta_clock, sharpness = "all", "user", 1

    def value(self, u, v):
        beta, p = Fraction(self.beta), Fraction(self.potential)
        n = self.events_since[u, v] if self.beta_clock == "pair" else self.events[u]
        m = len(self.profile[v].keys() - self.profile[u].keys()) if p else 0
        below = n + (beta > 0) + m
        return (beta + self.earned[u, v] + p * m) / below if below else 0

    def pearson(self, u, v):
        centres = mean(self.profile[u].values()), mean(self.profile[v].values())
        return round(self.angle(u, v, *centres) * min(len(self.shared(u, v)), 50) / 50, 12)

    def cosine(self, u, v):
        return self.angle(u, v, 0, 0)

    def corated(self, u, v):
        return Fraction(len(self.shared(u, v)), len(self.profile[u] | self.profile[v]))

    def shared(self, u, v):
        return self.profile[u].keys() & self.profile[v].keys()

    def angle(self, u, v, a, b):
        pairs = [(self.profile[u][i] - a, self.profile[v][i] - b) for i in self.shared(u, v)]
        norm = sqrt(sum(x * x for x, _ in pairs) * sum(y * y for _, y in pairs))
        return sum(x * y for x, y in pairs) / norm if norm else 0

    def band(self, rating):
        return min(4, floor((rating - self.low) / self.unit + 1e-9))

    def predict(self, u, item):
        raters = [v for v in self.profile if v != u and item in self.profile[v]]
        if u not in self.profile:
            return mean(self.profile[v][item] for v in raters) if self.beta and raters else None
        pool = [v for v in self.profile if v != u] if self.select == "knn" else raters
        trust = {v: w for v in pool if (w := self.weight(u, v)) > 0}
        if self.select == "threshold":
            chosen = [v for v in trust if trust[v] > self.threshold]
        else:
            chosen = [v for v in sorted(trust, key=lambda v: -trust[v])[: self.k] if v in raters]
        heard = {v: self.profile[v][item] for v in chosen}
        if self.transpose:
            heard = {v: r + mean(self.gaps[u, v, self.band(r)]) for v, r in heard.items()}
        opinion = {v: heard[v] - mean(self.profile[v].values()) for v in chosen}
        if not chosen or (self.positive_only and max(opinion.values()) <= 0):
            return None
        base, terms = (
            (0, heard) if self.aggregate == "eq4" else (mean(self.profile[u].values()), opinion)
        )
        prediction = base + sum(trust[v] * terms[v] for v in chosen) / sum(trust[v] for v in chosen)
        return min(self.high, prediction if self.clip == "top" else max(self.low, prediction))

    def learn(self, u, item, rating):
        for v, opinions in self.profile.items():
            self.events_since[u, v] += 1
            if v != u and item in opinions:
                self.credit(u, v, rating, opinions[item])
                if self.evidence == "all":
                    self.credit(v, u, opinions[item], rating)
        self.profile.setdefault(u, {})[item] = rating
        self.events[u] += 1

    def credit(self, u, v, own, theirs):
        self.earned[u, v] += (1 - abs(own - theirs) / self.span) ** int(self.sharpness)
        self.gaps[u, v, self.band(theirs)].append(max(-self.unit, min(self.unit, own - theirs)))
