"""Tables in the files that people keep them in. No Spark, no torch: the driver and the executors share this."""
