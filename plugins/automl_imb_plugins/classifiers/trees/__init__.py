"""The compiled scorer that forests and boosted trees share."""
