"""Jobs on several devices."""
