"""The analyses behind the barrier rules and the rules about wavefronts: uniformity, divergence and races."""
