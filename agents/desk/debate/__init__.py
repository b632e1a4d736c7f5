"""The seats, and the floor on which they argue over a forecast and a stake."""
