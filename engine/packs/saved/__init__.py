"""Tables as people and their tools save them, under whatever names they give the columns."""
