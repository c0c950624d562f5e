import pandas as pd
import pytest

from portfolio import DataError
from portfolio.data.tables.by_asset import read_groups, read_universe

GROUPS = [["0700", "Tech"], ["0700", "Asia"], ["NA", "Banks"]]


@pytest.fixture
def written(tmp_path):
    def write(content):
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.mark.parametrize(
    "given",
    [
        "asset,group\n0700,Tech\n0700,Asia\nNA,Banks\nNA,Banks\n",
        "My sectors\n\nName;Sector;Ticker\nT;Tech;0700\nT;Asia;0700\nN;Banks;NA\nSource: me\n",
        "```csv\nwhat,where\n0700,Tech\n0700,Asia\nNA,Banks\n```\n",
        "theme,symbol\nTech,0700\nAsia,0700\nBanks,NA\n",
        {"0700": ["Tech", "Asia"], "NA": "Banks"},
        pd.Series(["Tech", "Asia", "Banks"], ["0700", "0700", "NA"]),
        pd.DataFrame(GROUPS),
        pd.DataFrame({"sector": ["Tech", "Asia", "Banks"]}, ["0700", "0700", "NA"]),
    ],
)
def test_groups_in_any_form(given, written):
    groups = read_groups(written(given) if isinstance(given, str) else given)
    assert groups.table.to_dict("split", index=False) == {"columns": ["asset", "group"], "data": GROUPS}
    assert read_groups(written(groups.content)).table.equals(groups.table)


@pytest.mark.parametrize(
    "given",
    [
        "asset,start,end\nNA,,\n0700,2021-02-01,2021-06-30\n",
        "ticker,from,to\nNA\n0700,2021-02,2021-06\n",
        "asset;end;start\nNA;31.12.9999;\n0700;30.06.2021;01.02.2021\n",
        pd.DataFrame(
            {"start": pd.to_datetime([None, "2021-02-01"]), "end": [None, "2021-06-30"]}, ["NA", "0700"]
        ),
    ],
)
def test_spells_in_any_form(given, written):
    universe = read_universe(written(given) if isinstance(given, str) else given)
    assert universe.table.to_numpy().tolist() == [
        ["NA", pd.NaT, pd.NaT],
        ["0700", pd.Timestamp("2021-02-01"), pd.Timestamp("2021-06-30")],
    ]
    assert read_universe(written(universe.content)).table.equals(universe.table)


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (read_groups, "", "asset,group"),
        (read_groups, "asset,group\n", "no data"),
        (read_groups, "asset,group\nA,\n", "Line 2, group"),
        (read_groups, "asset,group\nA,Oil,Gas\n", "Line 2 does not fit"),
        (read_universe, "asset,start\nA,2021-01-01\n", "asset,start,end"),
        (read_universe, "asset,start,end\nA,2021-02-01,2021-01-31\n", "Line 2, end.*before the start"),
        (read_universe, "asset,start,end\nA,01/02/2021,03/04/2021\n", "month first.*as 2024-01-31"),
        (read_universe, "asset,start,end\nA,2021-01-01,\nB,,soon\n", "Line 3.*'soon' is not a date"),
    ],
)
def test_faults_are_named(reader, content, message, written):
    with pytest.raises(DataError, match=message):
        reader(written(content))
