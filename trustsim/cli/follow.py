"""`trustsim follow`."""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from engines.errors import InputError
from trustsim.cli import options

if TYPE_CHECKING:
    from principals.stream import Stream
    from scenarios.scripts.replay import Replay


def follow(
    file: Annotated[
        str, Argument(help="A file that is still being written, or - for standard input.")
    ] = "-",
    data: Annotated[
        str | None,
        Option(metavar="D", help="Ratings to learn first. FILE itself resumes from its end."),
    ] = None,
    policy: Annotated[str | None, Option(metavar="P", help="The policy that predicts.")] = None,
    assignments: options.Assignments = None,
    seed: options.Seed = None,
) -> None:
    """Read ratings as they arrive, and print each with its prediction as a line of JSON."""
    from principals.simulation import Simulation
    from scenarios.data.formats import expanded
    from scenarios.data.ratings import PEERS, RATINGS
    from scenarios.live.follower import answer, learn
    from scenarios.live.lines import Lines, chunks_of, growing, in_batches
    from scenarios.live.parser import Parser
    from scenarios.scripts.replay import Replay
    from trustsim.cli.terminal import harmless

    settings = options.settings_from(assignments, data=data, policy=policy, seed=seed)
    setup = Replay(**settings)
    if len(setup.policies) > 1 or setup.ranking or setup.arrivals:
        raise InputError("follow takes one policy, and no ranking or arrivals.")
    path, name = expanded(file), "Standard input" if file == "-" else file
    descriptor = sys.stdin.fileno() if file == "-" else os.open(path, os.O_RDONLY)
    resuming = False
    with suppress(OSError):  # --data may name a data set.
        resuming = file != "-" and data is not None and path.samefile(expanded(data))
    stream, reading = _start(setup, "data" in settings, resuming), setup.reading
    sim = Simulation(stream, setup.policies[0], seed=setup.seed).run()
    schema = (PEERS if stream.source.peers else RATINGS).given(reading.columns)
    parser = Parser(schema, stream.scale, reading.unrated, reading.dayfirst)
    lines = Lines(reading.encoding)

    def reply(batch: list[str]) -> None:
        events, faults = parser.parse(batch)
        sys.stderr.write("".join(f"{harmless(f'{name}, {fault}')}\n" for fault in faults))
        print(answer(sim, events) if events else "", end="", flush=True)

    with suppress(KeyboardInterrupt):
        for chunk in chunks_of(descriptor, path.stat().st_size if resuming else 0):
            learn(sim, parser.parse(lines.cut(chunk))[0])
        if resuming:
            print(f"Resumed after {sim.position:,} ratings.", file=sys.stderr)
        arriving = chunks_of(descriptor) if file == "-" else growing(path, descriptor)
        for content in in_batches(arriving):
            reply(lines.cut(content))
        reply(lines.cut(b"", final=True))


def _start(setup: "Replay", has_data: bool, resuming: bool) -> "Stream":
    """The ratings to start from. Those of the followed file are left to be read line by line."""
    from principals.stream import Source, Stream
    from scenarios.data.ratings import stated_scale

    reading = setup.reading
    if has_data and not resuming:
        setup = setup.using(copies=reading.copies or "keep")
        stream = setup.stream()
        unordered = not (stream.source.timed or reading.order)
        return setup.using(order="file").stream() if unordered else stream
    if len(reading.scale or ()) != 3:
        raise InputError(
            "The scale cannot be told from ratings that have yet to come. Give it as "
            "scale=LOW,HIGH,STEP, such as 1,5,1."
        )
    return Stream.empty(stated_scale(reading.scale, ()), source=Source("live", peers=reading.peers))
