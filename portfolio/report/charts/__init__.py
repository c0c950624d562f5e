"""Each chart, described once as data. `figures` draws it with matplotlib, and `page` in the browser."""
