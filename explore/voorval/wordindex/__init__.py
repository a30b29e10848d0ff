"""An index of where each word stands, and searching it in any spelling."""
