"""The passes. Each file holds one subclass of `Pass`, which `pass_manager.py` finds and puts in order."""
