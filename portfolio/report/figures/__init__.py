"""Figures. Importing any module here loads matplotlib."""
