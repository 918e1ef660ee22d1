"""All that is written into a prompt: the rules, a target's outline, tools and a round's results."""
