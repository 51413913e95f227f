"""Many methods on many data sets, with the statistics that say whether they differ."""
