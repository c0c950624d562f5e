"""Files, Yahoo, named sets and frames, each read as Quotes; and the gate on moves."""
