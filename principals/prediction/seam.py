"""The one interface through which a simulation gets its predictions and lists."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple, Self

import numpy as np

from engines.compute.arrays import Floats, Ints, Records
from engines.errors import InputError
from principals.community import Community
from principals.prediction.crew import Crew
from principals.queries.explanation import Explanation

NOTHING: Ints = np.zeros(0, np.int32)
ANSWER = np.dtype(
    [
        ("prediction", np.float64),  # NaN when uncovered.
        ("fake_share", np.float32),  # Of the weight behind the prediction. NaN under a model.
        ("opinions", np.int32),  # How many were used. -1 under a model.
        ("reason", np.uint8),
    ]
)


class Questions(NamedTuple):
    """What would each user be told of each item, as of each position? All are numbers."""

    user: Ints = NOTHING
    item: Ints = NOTHING
    position: Ints = NOTHING


class Requests(NamedTuple):
    """Which n items would each user be shown, as of each position? All are numbers."""

    user: Ints = NOTHING
    position: Ints = NOTHING
    n: int = 10


class Inquiry(NamedTuple):
    """All that is wanted at once, so that a shared model need be replayed only once."""

    events: range = range(0)  # The positions whose events are to be predicted.
    questions: Questions = Questions()
    requests: Requests = Requests()
    attack: str | None = None  # The only attack that the questions' `fake_share` counts.


class Replies(NamedTuple):
    answers: Records  # An ANSWER for each question.
    lists: Records  # A row of LISTED for each request, the best item first.


class Predictor(ABC):
    """Answers for the principals that have one policy. Asking never changes a later answer.

    Args:
        community: The run to answer about.
        crew: Who does work that can be shared out.
        member: The policy's place among the community's.
    """

    def __init__(self, community: Community, crew: Crew, member: int = 0) -> None:
        self.community, self.crew, self.member = community, crew, member
        self.policy = community.policy.members[member]

    @abstractmethod
    def answer(self, inquiry: Inquiry, answers: Records) -> Replies:
        """Write its principals' events' answers into `answers`, by position, and reply."""

    @abstractmethod
    def explain(self, user: int, item: int, position: int) -> Explanation:
        """Account for the answer to a question."""

    @abstractmethod
    def explain_event(self, position: int, prediction: float | None) -> Explanation:
        """Account for the prediction that was made for an event."""

    def answer_event(self, position: int, answers: Records) -> None:
        """Predict one event, as `answer` does."""
        self.answer(Inquiry(range(position, position + 1)), answers)

    def weights(self, user: int, others: Ints, position: int) -> Floats:
        """The user's trust in each of the others, as of the position."""
        raise self.no_web()

    def edges(self, users: Ints, positions: Ints, top: int) -> Iterator[Records]:
        """The users' edges to their `top` most trusted as of each position, in pieces."""
        raise self.no_web()

    def of(self, user: int) -> "Predictor":
        """The predictor that answers for this user."""
        return self

    def fork(self, community: Community, position: int) -> Self:
        """A predictor for a copy of the community, ready to go on from the position."""
        return type(self)(community, self.crew, self.member)

    def no_web(self) -> InputError:
        return InputError(
            f"{self.policy.label!r} is one model that all users share, so it has no web of trust."
        )
