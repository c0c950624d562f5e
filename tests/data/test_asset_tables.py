import pandas as pd
import pytest

from portfolio import DataError
from portfolio.data.tables import read_groups, read_universe
from portfolio.market.groups import find_groups

GROUPS = [["0700", "Tech"], ["0700", "Asia"], ["NA", "Banks"]]
MEMBERS = {"Tech": [0], "Asia": [0], "Banks": [1]}


def members(groups, assets=("0700", "NA"), limited=MEMBERS):
    found = find_groups(groups, assets, (), limited)
    return {name: found[name].tolist() for name in limited}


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
        "0700,Tech\n0700,Asia\nNA,Banks\n",
        "Tencent Ltd.,Tech,0700,EQ\nTencent Ltd.,Asia,0700,EQ\nNational,Banks,NA,EQ\n",
        "Branche;Firma;Kürzel;Kurs\nTech;Tencent;0700;312,5\nAsia;Tencent;0700;312,5\nBanks;National;na;99\n",
        "As of,2024-01-31\n\nName,Code,Sector\nT,0700,Tech\nT,0700,Asia\nN,NA,Banks\n",
        {"0700": ["Tech", "Asia"], "NA": "Banks"},
        pd.Series(["Tech", "Asia", "Banks"], ["0700", "0700", "NA"]),
        pd.DataFrame(GROUPS),
        pd.DataFrame({"sector": ["Tech", "Asia", "Banks"]}, ["0700", "0700", "NA"]),
    ],
)
def test_groups_in_any_form(given, written):
    groups = read_groups(written(given) if isinstance(given, str) else given)
    assert members(groups) == MEMBERS
    assert read_groups(written(groups.content)).table.equals(groups.table)


@pytest.mark.parametrize(
    "given",
    [
        "asset,start,end\nNA,,\n0700,2021-02-01,2021-06-30\n",
        "ticker,from,to\nNA\n0700,2021-02,2021-06\n",
        "NA\t\t\n0700\t2021-02-01\t2021-06-30\n",
        "Wert;bis;von\nNA;;\n0700;20210630;20210201\n",
        "ticker,StartDate,EndDate\nNA,,present\n0700,2021-02,2021Q2\n",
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
        (read_groups, "asset,group,weight\nA,Oil,0.4\nA,Gas,0.6\n", "'weight' may give"),
        (read_groups, "asset,group,x\nA,Oil,40%\nB,Gas,100%\n", "'x' may give"),
        (read_groups, "asset,group,x\nA,Oil,40\nA,Gas,60\nB,Gas,100\n", "'x' may give"),
        (read_universe, "asset,removed\nA,2021-01-01\n", "asset,start,end"),
        (read_universe, "asset,added,status\nA,2021-01-01,in\nB,2021-01-01,gone\n", "asset,start,end"),
        (read_universe, "asset,start,end\nA,2021-02-01,2021-01-31\n", "Line 2, end.*before the start"),
        (read_universe, "asset,start,end\nA,01/02/2021,03/04/2021\n", "month first.*as 2024-01-31"),
        (read_universe, "asset,start,end\nA,2021-01-01,\nB,,soon\n", "Line 3.*'soon' is not a date"),
    ],
)
def test_faults_are_named(reader, content, message, written):
    with pytest.raises(DataError, match=message):
        reader(written(content))


def test_spellings_of_a_group_are_one_group_but_ratings_are_not(written):
    groups = read_groups(written("asset,group\nbrk-b,Health Care\nB,healthcare\nC,A+\nD,A-\n"))
    expected = {"Health Care": [0, 1], "A+": [2], "A-": [3]}
    assert members(groups, ["BRK.B", "B", "C", "D"], expected) == expected


def test_a_misspelt_asset_in_the_first_row_is_not_taken_for_a_header(written):
    with pytest.raises(DataError, match="names AAPLL"):
        members(read_groups(written("AAPLL,Tech\nXOM,Oil\n")), ["AAPL", "XOM"], ["Tech"])


@pytest.mark.parametrize("header", ["", "asset,group,group 2\n", "asset,sector,Second sector\n"])
def test_a_group_in_two_like_columns_is_a_question(header, written):
    with pytest.raises(DataError, match="two columns"):
        members(read_groups(written(header + "A,Energy,Oil\nB,Utilities,Energy\n")), ["A", "B"], ["Energy"])


@pytest.mark.parametrize(
    "content",
    [
        'date,tickers\n2021-01-04,"A,B"\n2021-02-01,A\n2021-03-01,"A, B"\n',
        "A,2021-01-04\nB,2021-01-04\nA,2021-02-01\nA,2021-03-01\nB,2021-03-01\n",
    ],
)
def test_members_listed_by_date(content, written):
    january, february, march = pd.to_datetime(["2021-01-04", "2021-02-01", "2021-03-01"])
    table = read_universe(written(content)).table[["asset", "start", "removed"]]
    assert table.to_numpy().tolist() == [
        ["A", january, pd.NaT],
        ["B", january, february],
        ["B", march, pd.NaT],
    ]


@pytest.mark.parametrize(
    "content",
    ["Ticker,Date added\nA,2021-02-01\nB,\n", "Symbol,Since,Founded\nA,2021-02-01,1902\nB,,1977\n"],
)
def test_members_with_no_ends_stay(content, written):
    table = read_universe(written(content)).table[["asset", "start", "end"]]
    assert table.to_numpy().tolist() == [["A", pd.Timestamp("2021-02-01"), pd.NaT], ["B", pd.NaT, pd.NaT]]


@pytest.mark.parametrize("cell", ["Tech, Oil", "Oil;tech", "Tech|Media", "Tech/Media", "Tech & Oil"])
def test_a_list_of_groups_escapes_no_limit(cell, written):
    groups = read_groups(written(f'asset,group\nA,"{cell}"\nB,Tech\nC,Oil\n'))
    assert sorted(find_groups(groups, "ABC", (), ["Tech"]).items())[-1][1].tolist() == [0, 1]


def test_a_name_with_commas_is_one_group(written):
    groups = read_groups(written('asset,group\nA,"Oil, Gas & Fuels"\nB,Tech\nC,Oil\n'))
    assert list(find_groups(groups, "ABC", (), ["Tech"])) == ["Oil, Gas & Fuels", "Tech", "Oil"]


@pytest.mark.parametrize(("early", "late"), [("2020-01-01", "2023-03-01"), ("2020", "2023"), ("", "2023-03")])
def test_dates_are_a_question_only_if_an_asset_changes_groups(early, late, written):
    def tech(rows):
        return members(read_groups(written(f"asset,group,from\n{rows}B,Oil,{late}\n")), "AB", ["Tech"])

    assert tech(f"A,Tech,{early}\nA,Tech,{late}\nA,Asia,{late}\n") == {"Tech": [0]}
    with pytest.raises(DataError, match="A in Tech on only some"):
        tech(f"A,Oil,{early}\nA,Tech,{late}\n")
