"""Markets, money, the ledger and the venues."""
