"""The headings that people and vendors use, and what a column under each holds."""

# One line for each role and source. Case, accents, spaces and punctuation do not count.
# Where a file has several dates, names or values, the one that comes first here is used.
HEADINGS = [
    ("date", "date, datum, fecha, data, trade date, trading date, observation date, datetime, timestamp"),
    ("date", "close date, closing date"),
    ("date", "caldt, mthcaldt, dlycaldt, datadate, window start, as of date, nav date, price date"),
    ("date", "open time, time, unix, unix timestamp, epoch, dates, day, week, month, year, period"),
    ("counter", "index, unnamed 0, t, n, no, nr, row, step, id, obs, counter, row number, weekday, quarter"),
    ("counter", "seq, yr, fund id, security id, asset id, stock id"),
    ("asset", "permno, lpermno, gvkey, secid"),  # permanent, where a ticker may change hands
    ("asset", "ticker, symbol, tic, asset, tickers, symbols, isin, cusip, sedol, ric, ts code, code"),
    ("asset", "instrument, security, stock, pair, fund, name"),
    ("currency", "currency, ccy, crncy, curcd, curcdd, curcdm, currency code, wahrung"),
    ("adjusted", "tot return index gross dvds, tot return index net dvds"),  # Bloomberg
    ("adjusted", "tot return ind, total return index, return index"),  # Datastream
    ("adjusted", "adj close, adjusted close, adjusted, close adj, adjusted closing price, adj price"),
    ("adjusted", "adjusted price, adj close price, adjusted nav, adj nav"),
    ("return", "total return, mthret, dlyret"),  # these allow for dividends and splits, unlike a close
    ("close", "close, close last, close price, closing price, closing, last, last price, px last, settle"),
    ("close", "schlusskurs, schluss, zuletzt, cloture, dernier, cierre, ultimo, chiusura, fechamento"),
    ("close", "zamkniecie, 終値, 收盘, 收盘价, price close"),
    ("price", "price, prices, nav, nav per share, net asset value, kurs, cours, precio"),
    ("return", "ret"),
    ("price", "prc, mthprc, dlyprc, prccd, prccm"),  # CRSP and Compustat
    ("return", "return, returns, daily return, monthly return, simple return, log return"),
    ("return", "log ret, return pct, ret pct, pct return, retx, mthretx, dlyretx"),
    ("ratio", "ratio, ratios, price relative, relative, gross return"),
    ("value", "value"),
    ("high", "high, high price, highest price, px high, hoch, maxima, maximo, 高値"),
    ("low", "low, low price, lowest price, px low, tief, minima, minimo, 安値"),
    ("bar", "open, open price, px open, adj open, adj high, adj low, vwap, bid, ask, px bid, px ask"),
    ("bar", "eroffnung, erster, ouverture, apertura, abertura, otwarcie, 始値, prev close, previous close"),
    ("split", "split, splits, stock splits, split ratio, split coefficient, split factor"),
    ("divisor", "cfacpr, mthcumfacpr, dlycumfacpr, ajexdi, ajexm"),  # all later splits, multiplied
    ("multiplier", "adj factor"),  # all earlier actions, in Tushare; others mean other things by it
    ("reinvested", "trfd, trfm"),  # all earlier dividends, in Compustat
    ("dividend", "dividend, div cash, ex dividend, dividend amount, distribution, dividends, div, divs"),
    ("dividend", "cash dividend, dividend per share, distributions, dividende, dividendo, divamt"),
    ("delisting", "dlret"),
    ("other", "capital gains, repaired"),  # yfinance
    ("other", "volume, vol, adj volume, total volume, px volume, volumen, wolumen, 出来高, turnover, umsatz"),
    ("other", "change, change pct, pct change, chg, var, transactions, trades, count, open interest"),
    ("other", "market cap, mkt cap, cur mkt cap, size, shares outstanding, shrout, net assets, aum"),
    ("other", "market value, total net assets, total, sum"),
    ("shares", "shares, quantity, qty, units"),
]
PRICE_ROLES = ("adjusted", "close", "price")
VALUE_ROLES = (*PRICE_ROLES, "return", "ratio", "value")
BAR_ROLES = ("high", "low", "bar")
ACTION_ROLES = ("split", "divisor", "multiplier", "reinvested", "dividend", "delisting")
FIELD_ROLES = (*VALUE_ROLES[:-1], *BAR_ROLES, *ACTION_ROLES, "other", "shares")

# What a file of bars may call its volume, as patterns for a heading without spaces.
SHARES_TRADED = "volume|vol|totalvolume|pxvolume|volumen|wolumen|出来高|dlyvol|mthvol|cshtrd|cshtrm"
MONEY_TRADED = "dollarvolume|moneytraded|quote(asset)?volume|(dly|mth)prcvol|volume(usd[tc]?|eur)"
MAYBE_MONEY = "amount|turnover|valuetraded|tradedvalue"  # or thousands of it, or a share of the company

# CRSP gives returns as fractions, codes for missing ones, and a minus sign to a price between bid and ask.
CRSP = {"permno", "permco", "mthret", "dlyret", "mthprc", "dlyprc", "prc"}
CRSP_CODES = r"\.?[A-Z]|-(?:44|55|66|77|88|99)(?:\.0*)?"
DATASTREAM_FAILURE = "#ERROR"  # heads each series that it could not deliver
CURRENCY_SIGNS = {"$": "USD", "U$": "USD", "US$": "USD", "€": "EUR", "E": "EUR", "£": "GBP", "R$": "BRL"}
