"""The parts of the scenario `audit`: what an attack costs, and how good a policy is."""
