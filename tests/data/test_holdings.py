"""The holdings file, and small text files in general."""

from dataclasses import replace

import pytest

import portfolio
from portfolio import limits
from portfolio.data.holdings import Holdings, read_holdings
from portfolio.data.text import read_text
from portfolio.errors import DataError, LimitError
from portfolio.market.market import Market


@pytest.fixture
def path(tmp_path):
    return tmp_path / "held.csv"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("asset,shares\nNA,10\n0700,2.5\n7203,0\n'=1+1,1\n", {"NA": 10, "0700": 2.5, "7203": 0, "=1+1": 1}),
        ("My account\n\nQuantity;Symbol;Note\n1.200,5; A ;old\n\n", {"A": 1200.5}),
        ("asset,shares\nA,1\nB,2\nTotal,3\n", {"A": 1, "B": 2}),
        ("asset,shares\ncash,50\nVMFXX,2\n", {"cash": 50, "VMFXX": 2}),
        ("account,asset,shares\n# mine\n# 1,A,5\n2,**B**,1\n", {"A": 5, "**B**": 1}),
        ("asset,shares\n", {}),
        ("asset,shares", {}),
    ],
)
def test_holdings(path, content, expected):
    path.write_text(content)
    assert read_holdings(path).shares == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("asset,shares\nA,-1\n", "Line 2.*shares of A"),
        ("asset,shares\nA,\n", "Line 2.*shares of A"),
        ("asset,shares\nA,\nB,1\n", "Line 2.*shares of A"),
        ("asset,shares\nA,1\nB,\n", "Line 3.*shares of B"),
        ("asset,shares\nA,1\n\nB\n", "Line 4.*shares of B"),
        ("asset,shares\nA,1\nB,ten\n", "Line 3.*'ten'"),
        ("asset,shares\nA,50%\n", "shares of A"),
        ("asset,shares\n,1\n", "not an asset's name"),
        ("asset,shares\nA,1\nA,2\n", "'A' is listed twice"),
        ("asset;shares\nA;1.200\n", "--decimal"),
        ("A,1\n", "asset,shares"),
    ],
)
def test_refusals(path, content, message):
    path.write_text(content)
    with pytest.raises(DataError, match=rf"held\.csv: .*{message}"):
        read_holdings(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("text", ["", "é", "x,€\n", "a,Übergröße\n", "1,2\n" * 2000 + "£"])
def test_text_in_any_usual_encoding(path, text, encoding):
    path.write_bytes(text.encode(encoding))
    assert read_text(path) == text


def test_text_that_cannot_be_read(path):
    with pytest.raises(DataError, match="no such file"):
        read_text(path)
    with pytest.raises(DataError, match="is a folder"):
        read_text(path.parent)
    path.write_bytes(b" " * (limits.SMALL_FILE_BYTES + 1))
    with pytest.raises(LimitError, match=r"held\.csv"):
        read_text(path)


EXPORTS = {
    "fidelity": 'Account,Symbol,Quantity,Last Price,Type\n7,FZAXX**,,,Cash,\n7,A,"1,000",$2.00,Cash,\n'
    "8,A,200,$2.00,Margin,\n8,B,3,$9.00,Cash,\n8,Pending Activity,,,\n\nPrices are late\n",
    "schwab": "Positions for all accounts\n\nJoint ...1\nSymbol,Qty,Security Type\nA,1100,Equity\n"
    "Cash & Cash Investments,--,Cash\nAccount Total,--,--\n\nRoth ...2\nSymbol,Qty (Quantity),Security Type\n"
    "A,100,Equity\nB,3,Equity\n",
    "ibkr": "Trades,Header,Symbol,Quantity\n"
    + "Trades,Data,A,5\n" * 70
    + "Open Positions,Header,DataDiscriminator,Symbol,Quantity\nOpen Positions,Data,Summary,A,1200\n"
    "Open Positions,Data,Lot,A,1200\nOpen Positions,Data,Summary,B,3\nOpen Positions,Total,,,\n",
    "vanguard": "Account Number,Symbol,Shares,\n1,A,1200,\n1,VMFXX,80,\n\n2,B,3,\n\n"
    "Account Number,Trade Date,Symbol,Shares,Net Amount,\n1,2024-01-02,A,7,14,\n",
    "etrade": "Account Summary\nSymbol,Sort by\n,Asc\nSymbol,Last Price $,Quantity,Value $\nA,2,1200,2400\n"
    "B,9,3,27\nCASH,,,5\nTOTAL,,,2432\nGenerated at noon\n",
    "degiro": 'Product,Symbol/ISIN,Amount,Value\nCASH & CASH FUND (EUR),,,"5,10"\n'
    'Ay,A,1200,1\nBee,B,"3,0",1\n',
    "etrade with lots": "Symbol,Last Price $,Quantity\nA,2,1200\n"
    "  03/15/2021,2,600\n  03/15/2021,2,600\nB,9,3\nCASH,,\n",
    "yahoo": "Symbol,Current Price,Trade Date,Purchase Price,Quantity,Transaction Type\n"
    "A,2,20230315,1,1000,BUY\nA,2,20230315,1,200,BUY\nB,9,,8,3,\nWATCHED,7,,,,\n",
    "trading212": "Slice,Name,Value,Owned quantity\nA,Ay,2400,1200\nB,Bee,27,3\nTotal,Pie,2427,-\n",
}


@pytest.mark.parametrize("broker", EXPORTS)
def test_exports(path, broker):
    path.write_text(EXPORTS[broker])
    holdings = read_holdings(path)
    assert holdings.shares == {"A": 1200, "B": 3}
    assert holdings.notes


def test_an_export_keeps_its_prices_values_date_and_cash(path):
    path.write_text(
        "Positions as of 09:41 PM ET, 2024/03/01\n\nAccount,Symbol,Quantity,Last Price,Current Value\n"
        '1,A,10,$121.00,"$1,210.00"\n2,A,1,$121.00,$121.00\n2,B,4,--,--\n2,SPAXX**,,,$25.50\n'
        "2,VMFXX,4,$1.00,$4.00\n,Total,,,$1360.50\n"
    )
    held = read_holdings(path)
    assert (held.shares, held.prices, held.values) == ({"A": 11, "B": 4}, {"A": 121}, {"A": 1331})
    assert (str(held.date.date()), held.cash) == ("2024-03-01", 29.5)
    path.write_text("asset,shares\nA,1\n")
    assert read_holdings(path) == Holdings({"A": 1})


@pytest.mark.parametrize(
    ("position", "lot", "shares"),
    [("A,10,", "", 10), ("A,10,", "Lot 1", 10), ("A,10,Various", "A", 10), ("A,10,2020-01-15", "A", 20)],
)
def test_lots_are_counted_once(path, position, lot, shares):
    path.write_text(f"Symbol,Quantity,Acquired\n{position}\n{lot},4,2021-03-15\n{lot},6,2021-04-15\nB,1,\n")
    assert read_holdings(path).shares == {"A": shares, "B": 1}


def test_a_sale_among_lots_is_not_added(path):
    path.write_text(EXPORTS["yahoo"].replace("200,BUY\nB", "200,SELL\nB"))
    with pytest.raises(DataError, match="Line 3 is not a purchase of A"):
        read_holdings(path)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("B,1,Option", "derivative"),
        ("B,1,Short", "short"),
        ("B,-1,Equity", "shares of B"),
        ("B,--,Cash", "shares of B"),
        (",4,Equity", "asset's name"),
        ("B,1,200,Equity", "does not fit"),
        ("A,2,Equity", "twice"),
    ],
)
def test_a_position_that_is_not_understood(path, line, message):
    head = "Symbol,Quantity,Type\nA,2,Equity\n"
    path.write_text(head + line)
    with pytest.raises(DataError, match=f"Line 3.*{message}"):
        read_holdings(path)
    path.write_text(head)
    assert read_holdings(path).shares == {"A": 2}


@pytest.mark.parametrize(
    ("heading", "plain", "other"),
    [("Direction", "Long", "Short"), ("Position", "Long", "Short"), ("Put/Call", "", "P"), ("Strike", 0, 50)],
)
def test_shorts_and_options_under_other_headings(path, heading, plain, other):
    path.write_text(f"Symbol,Quantity,{heading}\nA,2,{plain}\nB,1,{other}\n")
    with pytest.raises(DataError, match="Line 3: B is short or a derivative"):
        read_holdings(path)


def test_flags_answer_questions_and_spare_unicode(path):
    content = "asset;shares\nトヨタ;1.200\n"
    path.write_bytes(content.encode("shift_jis"))
    with pytest.raises(DataError, match="--encoding"):
        read_holdings(path)
    for encoding in ("shift_jis", "utf-8"):
        path.write_bytes(content.encode(encoding))
        assert read_holdings(path, encoding="shift_jis", decimal=",").shares == {"トヨタ": 1200}


def test_orders_carry_the_notes_and_need_one_currency(path, tmp_path):
    (tmp_path / "p.csv").write_text("date,A,B,C\n2024-01-02,10,30,5\n2024-01-03,10,30,5\n")
    path.write_text("account,asset,shares\n1,A,2\n2,A,4\n")
    origin = portfolio.load(tmp_path / "p.csv", kind="prices").origin
    quotes = replace(origin.quotes, currencies={"A": "USD", "B": "USD", "C": "EUR"})
    with pytest.raises(DataError, match=r"C in EUR.*--assets"):
        portfolio.orders(Market.build(replace(origin, quotes=quotes)), "crp", path)
    with pytest.raises(DataError, match="An account must be in one currency"):
        portfolio.backtest(Market.build(replace(origin, quotes=quotes)), "crp", capital=1000)
    plan = portfolio.orders(Market.build(replace(origin, quotes=quotes.select(["A", "B"]))), "crp", path)
    assert list(plan.table["shares"]) == pytest.approx([-3, 1])
    assert "A on line 3 were added" in plan.notes[0]
