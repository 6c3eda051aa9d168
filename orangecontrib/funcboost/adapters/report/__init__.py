"""What a model says about each new recording or curve, and why."""
