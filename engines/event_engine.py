"""What engines that are written one event at a time know of the present moment."""

from engines.context import Context
from engines.engine import Engine


class EventEngine(Engine):
    """The base of `EventTrust` and `EventRisk`. It knows the event in hand, and nothing later.

    Attributes:
        user: The principal's id.
        scale: The rating scale.
        item: The id of the item that is being predicted or learnt from. None when only trust is
            asked for.
        position: How many events came before.
        time: The event's timestamp. For a question, that of the latest event before it.
    """

    item: str | None = None
    position = 0
    time = 0.0

    def __init__(self, context: Context, settings: Engine.Settings, *_: Engine) -> None:
        self._context = context  # Private, because its log may run ahead of the event in hand.
        self.user, self.scale = context.users.ids[context.user], context.log.scale
        self.settings = settings
        self.setup()

    def _turn_to(self, item: int, position: int, question: int) -> None:
        self.item = self._context.items.ids[item] if item >= 0 else None
        latest = position - (question >= 0)
        self.position = position
        self.time = float(self._context.log.timestamp[latest]) if latest >= 0 else 0.0
