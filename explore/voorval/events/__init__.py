"""From mentions to events: labelling and choosing passages, linking reports, and the graph of it all."""
