"""The task of inter-annotator agreement: several annotators label the same items, and there is no gold."""
