#!/bin/sh
# Starts real Spark for the recordings in pkg/sql/spark, installing it on first use. Arguments go to oracle.py.
set -eu
cache="${XDG_CACHE_HOME:-$HOME/.cache}/millrace"
spark="$cache/spark-4.1.2"
[ -x "$spark/bin/python" ] || micromamba create -y -p "$spark" -c conda-forge pyspark=4.1.2 openjdk=17 numpy
script="$(cd "$(dirname "$0")" && pwd)/oracle.py"
cd "$cache" # Spark leaves files in its working directory
export JAVA_HOME="$spark/lib/jvm" PATH="$spark/bin:$PATH" LC_ALL=C.UTF-8
exec python "$script" "${MILLRACE_SPARK_ORACLE:-$cache/spark-oracle.sock}" "$@"
