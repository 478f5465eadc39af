"""A few figures for each step of a training run, or each visit of a breakpoint."""
