import pytest

import trustsim
from trustsim import InputError, SyntheticCommunity

SMALL = SyntheticCommunity(users=60, items=80, ratings=1500).stream()


def test_the_papers_grid_table_and_figures():
    area = next(iter(SMALL.areas))
    result = trustsim.run("experts", data=SMALL, area=area, test="last")
    grid = result.tables["grid"].set_index(["alpha", "emphasis"])
    table = result.summary.set_index("policy")
    assert grid.index.levshape == (11, 21)
    assert table.loc["ewcf"].tolist() == pytest.approx(grid.loc[0, 2.4].tolist())
    assert table.loc["cosine"].tolist() == pytest.approx(grid.loc[0.7, 0].tolist())
    assert table.loc["ewcf at its best map", "map"] == grid["map"].max()
    jcb = trustsim.evaluate_ranking(*trustsim.split(SMALL), "jcb", area=area)
    assert table.loc["jcb", "auc"] == jcb["auc"]
    assert [(chart.y, chart.x, chart.where) for chart in result.charts[:4]] == [
        ("auc", "alpha", {"emphasis": 2.4}),
        ("map", "alpha", {"emphasis": 2.4}),
        ("auc", "emphasis", {"alpha": 0}),
        ("map", "emphasis", {"alpha": 0}),
    ]
    listed = trustsim.experts(trustsim.Simulation(SMALL).run(), area=area)
    assert result.tables["experts"].equals(listed)


def test_sampling_is_said_and_an_empty_set_is_refused():
    result = trustsim.run("experts", data=SMALL, sample=5, alphas=0, emphases="0,1")
    assert "a sample of 5 of" in result.notes[0]
    with pytest.raises(InputError, match="leaves one set empty"):
        trustsim.run("experts", data=SMALL, share=0.0001)
