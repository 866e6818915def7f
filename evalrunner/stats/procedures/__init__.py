"""The procedures that give intervals and paired tests, one module for each family of estimate forms."""
