"""Build the items of a gold, and map the rows of other files to them."""
