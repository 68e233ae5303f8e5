"""What Casework tells monitoring: metrics and traces."""
