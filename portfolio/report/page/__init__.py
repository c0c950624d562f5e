"""report.html: one file that opens offline. Its markup, styles and scripts are in `templates`."""
