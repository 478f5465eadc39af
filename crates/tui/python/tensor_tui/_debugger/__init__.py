"""Tensors in a stopped process or a core file. Nothing here calls a function of the program."""
