"""Profile-injection attacks: a profile, any disguises and a schedule."""
