"""Providers, prices and the one tool loop. Whoever uses the loop makes its steps durable."""
