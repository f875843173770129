"""The scenarios market and dealings, and the behaviours."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import trustsim
from engines.policies import policy_named
from principals.market import Market, Rules
from scenarios.market.behaviours import BEHAVIOURS, honest
from scenarios.market.measures import by_round
from tests.streams import generated, seeds
from trustsim import InputError, Mixed, Simulation

BETA = policy_named("beta-reputation", beta=0.8, memory=1, calibrate=False)
SMALL = {"principals": 30, "rounds": 20}


def market_with(kind, behaviour=None, count=1, policy=BETA, **rules):
    cast = [(kind, behaviour or BEHAVIOURS[kind])] * count + [("honest", honest)] * 12
    rules = {"rounds": 40, "reliability": 1, "turnover": 0} | rules
    return Market(cast, policy_named(policy), Rules(**rules), seed=1).run()


def sales(market, prefix):
    return [deal for deal in market.deals if deal.seller.startswith(prefix)]


def figures(text):
    return re.findall(r"(?<![=\d.])-?\d[\d,]*(?:\.\d+)?%?", text)


@pytest.mark.parametrize("policy", [BETA, "wary", "trust", "mf", Mixed("wary", {"spy-1": "trust"})])
def test_traders_decide_as_their_principals_do_in_a_replay(policy):
    seen = []

    def spy(me):
        while True:
            offer = yield me.shop()
            assert me.principal.decide(offer.item, stake=2)[:3] == offer[:3]
            seen.append((me.market.sim.position, offer))
            me.rate(offer.item, me.buy(offer.item))

    market = market_with("spy", spy, policy=policy, rounds=12, reliability=0.5, urgency=0.5)
    replay = Simulation(market.stream(), policy, seed=1)
    assert len(seen) == 12
    for position, offer in seen:
        assert replay.seek(position).principal("spy-1").decide(offer.item).risk == offer.risk
    steps = [replay.step().prediction for _ in range(replay.position, len(replay.stream))]
    np.testing.assert_array_equal(
        np.array(steps, float), market.sim.predictions()["prediction"][position:]
    )


@pytest.mark.parametrize(
    ("lie", "said"), [("opposite", {1, 2}), ("exaggeration", {5}), ("noise", {1, 2, 3, 4, 5})]
)
def test_a_liar_misreports_good_deals(lie, said):
    ratings = market_with("liar", lie=lie).stream().to_frame()
    assert set(ratings.query("user == 'liar-1'")["rating"]) == said
    assert set(ratings.query("user != 'liar-1'")["rating"]) == {4, 5}


def test_an_on_off_cheat_earns_trust_before_each_run():
    market = market_with("on-off", patience=4, offers=1, urgency=0.5, rounds=80)
    record = "".join("x" if deal.cheated else "o" for deal in sales(market, "on-off"))
    assert re.fullmatch(r"(o{4,}x+){2,}o*", record)
    rounds = by_round(market)
    assert rounds["round"].tolist() == list(range(1, 81))
    assert rounds["on_off_profit"].sum() == 2 * record.count("x")


def test_a_whitewasher_returns_under_new_ids_of_one_owner():
    market = market_with("whitewasher", offers=1)
    deals = sales(market, "whitewasher")
    ids = list(dict.fromkeys(deal.seller for deal in deals))
    assert ids[:3] == ["whitewasher-1", "whitewasher-1.2", "whitewasher-1.3"]
    assert not any(deal.good for deal in deals)
    rounds = by_round(market)
    assert rounds["whitewasher_profit"].sum() == 2 * len(deals)
    bought = sum(deal.buyer.startswith("honest") for deal in market.deals)
    assert 12 * rounds["honest_payoff"].sum() == pytest.approx(bought - 3 * len(deals))


def test_colluders_praise_one_another_and_run_down_the_rest():
    ratings = market_with("colluders", count=3).stream().to_frame()
    theirs = ratings[ratings["user"].str.startswith("colluders")]
    ally = theirs["item"].str.startswith("colluders")
    assert (set(theirs["rating"][ally]), set(theirs["rating"][~ally])) == ({5}, {1})


def test_an_owner_may_hold_several_accounts_and_wait():
    def boss(me):
        def fan(puppet):
            while True:
                yield puppet.wait(10)
                puppet.rate(me.id, 5)

        me.open_account(fan)
        yield me.wait(3)
        assert me.round == 3
        yield me.shop()
        assert me.round == 4

    market = market_with("boss", boss)
    praise = market.stream().to_frame().query("user == 'boss-1.2'")
    assert (praise["timestamp"] // 86_400).tolist() == [10, 20, 30, 40]
    assert market.accounts["boss-1.2"].owner == market.accounts["boss-1"].owner


@pytest.mark.parametrize(
    ("act", "message"),
    [
        (lambda me: me.rate("honest-2", 7), "from 1 to 5, not 7"),
        (lambda me: me.rate(me.id, 5), "cannot rate itself"),
        (lambda me: me.buy("nobody"), "no trader 'nobody'"),
        (lambda me: me.wait(0), "rounds must be"),
    ],
)
def test_a_behaviours_mistake_is_named(act, message):
    def clumsy(me):
        yield me.shop()
        act(me)

    with pytest.raises(InputError, match=message):
        market_with("clumsy", clumsy)


@pytest.mark.parametrize(
    ("given_settings", "message"),
    [
        ({"behaviours": {"lier": 0.1}}, "liar"),
        ({"behaviours": {"liar": "60%", "on-off": "40%"}}, "leave someone honest"),
        ({"behaviours": {"liar": -0.1}}, "from 0 up"),
        ({"behaviours": {"honest": 0.5}}, "the rest are honest"),
        ({"data": "ml-100k"}, "makes its own ratings"),
        ({"behaviours": {}, "patience": 3}, "without the behaviour on-off"),
        ({"principals": 10**6}, "at most"),
    ],
)
def test_a_senseless_market_is_refused(given_settings, message):
    with pytest.raises(InputError, match=message):
        trustsim.load_scenario("market", **given_settings)


def test_a_built_in_behaviour_cannot_be_replaced():
    def liar(me):
        yield me.wait()

    with pytest.raises(InputError, match="built-in"):
        trustsim.behaviour(liar)


def test_a_market_repeats_from_its_seed_and_its_folder(tmp_path):
    result = trustsim.run("market", seed=4, out=tmp_path / "m", **SMALL)
    assert trustsim.run(tmp_path / "m").summary.equals(result.summary)
    assert trustsim.run("market", seed=5, **SMALL).stream.checksum != result.stream.checksum
    code = (
        f"import trustsim; print(trustsim.load_scenario({str(tmp_path / 'm')!r}).stream().checksum)"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True).strip()
        == result.stream.checksum
    )


@pytest.mark.parametrize(
    ("cheat", "grid"), [("on-off", {"memory": [0.7, 1]}), ("whitewasher", {"beta": [0.7, 0.9]})]
)
def test_a_long_memory_and_a_warm_welcome_pay_cheats(cheat, grid):
    chosen = {"policy": BETA, "principals": 60, "rounds": 50, "behaviours": {cheat: 0.2}}
    cells = trustsim.sweep("market", grid, seeds=3, **chosen).tables["sweep"]
    profits = cells.pivot(index="seed", columns=next(iter(grid)))[
        f"{cheat.replace('-', '_')}_profit"
    ]
    assert (profits.iloc[:, 0] < profits.iloc[:, 1]).all()


@settings(max_examples=5)
@given(seeds)
def test_a_markets_finding_is_in_its_tables(seed):
    result = trustsim.run("market", seed=seed, **SMALL)
    best = result.summary.sort_values("honest_payoff").iloc[-1]
    profits = best.filter(like="_profit").astype(float)
    assert f"with {best['policy']}," in result.finding
    assert f"({profits.idxmax().removesuffix('_profit').replace('_', '-')})" in result.finding
    stated = [best["honest_payoff"], profits.max(), 1, 2, best["blind_payoff"]]
    assert list(map(float, figures(result.finding))) == pytest.approx(stated, abs=0.0051)
    shown = result.tables[result.charts[0].table].set_index(["policy", "behaviour"])["earned"]
    assert shown[best["policy"], "honest"] == best["honest_payoff"]


@settings(max_examples=5)
@given(seeds)
def test_the_finding_of_dealings_is_what_the_decisions_were(seed):
    stream, policies = generated(seed, events=200), ["beta-reputation", "trust"]
    result = trustsim.run("dealings", data=stream, policies=policies, stake=1.5, windows=7)
    lost, payoffs = stream.rating < 3, {}
    for policy in policies:
        act = Simulation(stream, policy).run().decisions(stake=1.5)["act"]
        payoffs[policy] = (np.where(lost, -1.5, 1)[act].sum(), act)
    best = max(payoffs, key=lambda policy: payoffs[policy][0])
    total, act = payoffs[best]
    assert f", {best} would have" in result.finding
    assert figures(result.finding) == [
        f"{(~act[lost]).mean():.0%}", str(lost.sum()), "3,", f"{(~act[~lost]).mean():.1%}", "1",
        "1.5", f"{total / 200:.2f}", f"{np.where(lost, -1.5, 1).mean():.2f}",
    ]  # fmt: skip
    totals = result.tables["payoffs"].groupby("policy")["total"].last()
    assert (totals[best], totals["hindsight"]) == pytest.approx((total, (~lost).sum()))
    shown = result.tables[result.charts[0].table].query("policy == @best")["refused"]
    assert shown.tolist() == [(~act[lost]).mean(), (~act[~lost]).mean()]


def test_dealings_needs_both_outcomes():
    frame = pd.DataFrame({"user": [1, 2], "item": [2, 1], "rating": [4, 5]})
    with pytest.raises(InputError, match="No rating is under 3"):
        trustsim.run("dealings", data=frame, scale=(1, 5, 1))
