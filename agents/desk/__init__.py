"""A few deliberate seats that argue, forecast and trade."""
