"""The worlds. Each brings its dynamics, events, rules, hacks and scripts."""
