"""Speed measurements and the reproduction of published tables. None of this runs in the tests."""
