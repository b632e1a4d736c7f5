"""What every strategy needs: its account, sizing, limits and execution."""
