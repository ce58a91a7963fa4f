"""Run work on other processes or machines, through `concurrent.futures`."""
