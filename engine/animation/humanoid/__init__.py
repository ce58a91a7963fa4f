"""Skeletons with two arms and two legs: finding their parts, and posing one after another."""
