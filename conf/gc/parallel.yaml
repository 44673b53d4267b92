flags: ["-XX:+UseParallelGC"]
