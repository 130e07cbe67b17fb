"""Hadoop from its jars, which come without the scripts that start it."""

import shlex
import subprocess
from pathlib import Path

from harness.process import ROOT

ADAPTER = ROOT / "client/hadoop/target/dimid-hadoop.jar"
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
OPENS = "--add-opens=java.base/java.lang=ALL-UNNAMED"

LOGGING = """
log4j.rootLogger=WARN,console
log4j.logger.org.apache.hadoop.mapreduce.Job=INFO
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.SimpleLayout
"""

SCRIPT = """#!/bin/sh
classpath={classpath}
case $1 in
classpath) echo "$classpath" && exit ;;
jar) main=org.apache.hadoop.util.RunJar ;;
dfs) main=org.apache.hadoop.fs.FsShell ;;
streaming) main=org.apache.hadoop.streaming.HadoopStreaming ;;
*) main=$1 ;;
esac
shift
exec java {options} -cp "$classpath:$HADOOP_CLASSPATH" "$main" "$@"
"""


class Hadoop:
    """Makes `hadoop`, `hdfs` and `mapred` in `bin`. Jobs use the local runner by default."""

    def __init__(self, folder: Path, jars: Path, sources: Path, jvm: str = QUICK_JVM) -> None:
        """`sources` are Java programs, which `hadoop CLASS` then runs."""
        self.bin, conf, classes = (folder / name for name in ("bin", "conf", "classes"))
        self.bin.mkdir()
        conf.mkdir()
        (conf / "log4j.properties").write_text(LOGGING)
        settings = {
            "hadoop.tmp.dir": folder / "tmp",
            "mapreduce.jobtracker.staging.root.dir": folder / "staging",
            "mapreduce.client.completion.pollinterval": 50,
            "mapreduce.client.progressmonitor.pollinterval": 50,
            "mapreduce.task.io.sort.mb": 8,
        }
        properties = "".join(
            f"<property><name>{name}</name><value>{value}</value></property>"
            for name, value in settings.items()
        )
        (conf / "core-site.xml").write_text(f"<configuration>{properties}</configuration>")

        programs = folder / "programs.jar"
        libraries = f"{ADAPTER}:{jars}/*"
        files = sorted(sources.glob("*.java"))
        subprocess.run(["javac", "-proc:none", "-d", classes, "-cp", libraries, *files], check=True)
        subprocess.run(["jar", "cf", programs, "-C", classes, "."], check=True)

        classpath = shlex.quote(f"{conf}:{programs}:{libraries}")
        for name in ("hadoop", "hdfs", "mapred"):
            (self.bin / name).write_text(
                SCRIPT.format(classpath=classpath, options=f"{OPENS} {jvm}")
            )
            (self.bin / name).chmod(0o755)
