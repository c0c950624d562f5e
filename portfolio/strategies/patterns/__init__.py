"""Pattern matching: the best constant portfolio of the periods that followed a similar past."""
