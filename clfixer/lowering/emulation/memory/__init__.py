"""The parts of the `memory` pass, which turns memory into arrays of words and pointers into offsets."""
