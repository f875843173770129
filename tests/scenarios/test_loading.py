import tomllib
from contextlib import suppress

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from scenarios.framework.loading import SCENARIOS
from scenarios.framework.stored import scenario_toml
from tests.small import SMALL
from trustsim import InputError, load_scenario

TEXT = 'scenario = "attack"\npolicies = ["trust", "bias"]\nk = 5\nsize = "10%"\nat = 2020-03-01\n'


@pytest.mark.parametrize(
    "saved",
    [TEXT.encode(), TEXT.encode("utf-8-sig"), TEXT.replace("\n", "\r\n").encode()],
)
def test_loose_settings_reach_their_parts(tmp_path, saved):
    (path := tmp_path / "Mine.TOML").write_bytes(saved)
    scenario = load_scenario(path, filler=7)
    assert [policy.settings.get("k") for policy in scenario.policies] == [5, None]
    assert [(a.size, a.filler, str(a.at)) for a in scenario.attacks] == [(0.1, 7, "2020-03-01")]
    assert load_scenario(path, policy="pearson").policies[0].settings["k"] == 5


@pytest.mark.parametrize("name", ["r.csv", "~r.csv"])
def test_files_are_found_beside_the_scenario(tmp_path, name):
    (tmp_path / name).write_text("ann,a,1\nbob,a,2\n")
    (tmp_path / "s.toml").write_text(f'format = "1"\nscenario = "replay"\ndata = "{name}"')
    assert len(load_scenario(tmp_path / "s.toml").stream()) == 2


def test_an_arrivals_ids_match_the_files_however_they_are_typed(tmp_path):
    user, item = "Zoe\u0308", "Up\u00a0Again"
    (tmp_path / "r.csv").write_text(f"{user},a,1\nbob,{item},2\n", "utf-8")
    (tmp_path / "s.toml").write_text(
        'scenario = "replay"\ndata = "r.csv"\n'
        f'arrivals = [{{at = 1, user = "{user}", ratings = {{"{item}" = 2}}}}]',
        "utf-8",
    )
    scenario = load_scenario(tmp_path / "s.toml")
    (arrival,), stream = scenario.arrivals, scenario.stream()
    assert (arrival.user, *arrival.ratings) == (stream.user_ids[0], stream.item_ids[1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"", "needs a line"),
        (b'scenario = "atack"', "Did you mean 'attack'"),
        (b"scenario = attack", "not valid TOML.*line 1"),
        ('scenario =\u00a0"attack"'.encode(), r"line 1.*scenario =\\xa0"),
        (rb'data = "C:\Users\r.csv"', "backslashes in single quotes"),
        (b'scenario = "attack"\nsize = [', "not valid TOML.*end of document"),
        (
            b'format = 1\nscenario = "replay"\nseed = 0\nwindows = 5\narrivals = []\nreading = {}\n'
            b"policies = [3]",
            "A policy is a name",
        ),
        ('scenario = "attack"'.encode("utf-16"), "UTF-8"),
        (b'format = 2\nscenario = "attack"', "format 1, not 2"),
        (b'scenario = "attack"\nSize = 0.1', "Did you mean 'size'"),
        (b'scenario = "attack"\nsize = "0,1"', "size = '0,1'"),
        (b'scenario = "attack"\n[[attacks]]\nprofil = "clone"', "Did you mean 'profile'"),
        (b'scenario = "replay"\npolicies = [{name = "trust", threshold = 0.2}]', "no effect"),
        (b'scenario = "attack"\n[[attacks]]\nuntil = 0.9', "no effect"),
        (b'scenario = "replay"\npolicy = "bias"\npolicies = ["trust"]', "given twice"),
        (b'scenario = "replay"\nk = 5\npolicy = {name = "trust", k = 7}', "k is given twice"),
        (b'scenario = "replay"\nscale = [1, 5]\nreading.scale = [1, 9]', "scale is given twice"),
        (b'scenario = "replay"\nk = 5\nsweep.vary.k = [1, 2]', "both fixed and varied"),
        (b'scenario = "attack"\n[[attacks]]\nfiller = true', "filler takes a number"),
        (b'scenario = "replay"\nranking = true\nk = true', "k takes a number"),
        (b'scenario = "replay"\nsweep.seeds = true', "seeds takes a number"),
        (b'scenario = "replay"\nsweep.seeds = [2, true]', "seeds takes a number"),
        (b'scenario = "market"\nbehaviours.liar = false', "behaviours takes a number"),
        (b'scenario = "replay"\nformat = true', "format 1, not True"),
        (b'scenario = "replay"\npolicies = []', "at least one"),
        (b'scenario = "replay"\npolicies = ["trust", "trust"]', "twice"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    (path := tmp_path / "s.toml").write_bytes(text)
    with pytest.raises(InputError, match=f"s.toml: .*{message}"):
        load_scenario(path)


@pytest.mark.parametrize("name", SCENARIOS)
def test_resolved_settings_round_trip(tmp_path, name):
    own = {"market": {"rounds": 5}, "dealings": {"data": "synthetic"} | SMALL}
    scenario = load_scenario(name, seed=3, **own.get(name, SMALL))
    text = scenario_toml(scenario.resolved(stream := scenario.stream()))
    (tmp_path / "s.toml").write_text(text)
    assert scenario_toml(load_scenario(tmp_path / "s.toml").resolved(stream)) == text
    assert tomllib.loads(text).get("checksum") == (None if name == "market" else stream.checksum)


KEYS = st.sampled_from(
    sorted(
        {
            name
            for kind in SCENARIOS.values()
            for part in (kind, *kind.parts.values())
            for name in part.model_fields
        }
        | {"k", "policy", "format", "synthetic.users", "seed.x", "attacks.size", "", "."}
    )
)
VALUES = st.recursive(
    st.booleans()
    | st.integers(-2, 2**40)
    | st.floats()
    | st.text("ab%,1. ", max_size=4)
    | st.dates(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=600)
@given(name=st.sampled_from(list(SCENARIOS)), written=st.dictionaries(KEYS, VALUES, max_size=2))
def test_any_toml_gives_a_scenario_or_a_message(tmp_path_factory, name, written):
    path = tmp_path_factory.getbasetemp() / "fuzzed.toml"
    path.write_text(tomli_w.dumps({"scenario": name} | written))
    with suppress(InputError):
        assert load_scenario(path).name == name


def test_reading_options_keep_the_synthetic_settings():
    plain = load_scenario("replay", **SMALL)
    assert plain.using(order="file").stream().checksum == plain.stream().checksum


def test_a_data_folder_is_found_from_the_scenario_file(tmp_path):
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine" / "ratings.csv").write_text("ann,a,4\nbob,a,2\n")
    (tmp_path / "s.toml").write_text('scenario = "replay"\ndata = "mine"\n')
    assert len(load_scenario(tmp_path / "s.toml").stream()) == 2


def test_a_role_that_is_left_out_stays_out_in_the_stored_scenario(tmp_path):
    (data := tmp_path / "r.csv").write_text("user,item,rating,timestamp\nann,a,4,9\nbob,b,2,1\n")
    scenario = load_scenario("replay", data=data, columns={"timestamp": None})
    (tmp_path / "s.toml").write_text(scenario_toml(scenario.resolved(scenario.stream())))
    assert load_scenario(tmp_path / "s.toml").stream().rating.tolist() == [4, 2]


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("attack", {"filler": "200%"}, "at most 100%"),
        ("tournament", {"filler": "5%,200%"}, "at most 100%"),
        ("attack", {"filler": "1"}, "one or all"),
        ("attack", {"size": "2"}, "such as 2%"),
        ("attack", {"period": "200%"}, "at most 100%"),
        ("attack", {"profiles": 5, "size": "10%"}, "give one"),
        ("attack", {"size": 0.1, "attacks.size": 0.2}, "given twice"),
        ("attack", {"policy": "trust", "policies": "bias"}, "given twice"),
        ("attack", {"script_file": "mine.py"}, "in place of attack"),
        ("attack", {"until": 0.9}, "`until` has no effect"),
        ("replay", {"threshold": 0.2}, "`threshold` has no effect"),
        ("replay", {"policy": "cosine", "k": 5}, "`k` has no effect"),
        ("initial-trust", {"depth": 3}, "`depth` has no effect"),
    ],
)
def test_settings_that_could_be_misread_are_refused(name, settings, message):
    with pytest.raises(InputError, match=message):
        load_scenario(name, **settings)


def test_a_setting_need_only_serve_one_policy_or_attack():
    assert load_scenario("replay", policies="trust,cosine", k=5, threshold=0.2).value_of("k") == 5
    attacks = [{"schedule": "burst"}, {"schedule": "drip"}]
    assert load_scenario("attack", attacks=attacks, until=0.9).attacks[1].until == 0.9
