"""What printed editions and journals add to a text: apparatus to leave out, and dates to carry forward."""
