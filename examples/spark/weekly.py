"""Loads page views and counts users; docs/spark.md shows how to run it."""

import dimid_spark
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()

views = spark.read.csv("views.tsv", sep="\t", header=True)
print(dimid_spark.load(views, "page_views", id="spark/views/2027-W01", add="views"))

events = spark.read.csv("events.tsv", sep="\t", header=True)
print(
    dimid_spark.run(
        events, "users", id="spark/users/2027-W01", day="2027-01-01", last_day="2027-01-07"
    )
)
