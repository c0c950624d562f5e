"""Tables, figures, the HTML report and the run folder."""
