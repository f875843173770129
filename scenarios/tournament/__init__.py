"""The parts of the scenario `tournament`: playing its games, and comparing the policies."""
